package kiosko.inputs.dimension;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import kiosko.core.memory.MemoryBudget;
import kiosko.core.time.Time;
import kiosko.schemas.pipeline.PipelineFile;
import kiosko.tests.fixture.Project;
import org.junit.jupiter.api.Test;

class DimensionSizeTest {
  private final Path folder = Project.scratch("size");

  @Test
  void dimensionsThatCannotFitAreRefusedWithWhatTheyNeed() {
    for (String name : List.of("a", "b")) {
      Project.write(
          folder.resolve(name + ".csv"),
          IntStream.range(0, 70_000)
              .mapToObj(row -> row + ",é" + row % 69_000)
              .collect(joining("\n", "k," + name + "\n", "")));
    }
    PipelineFile pipeline =
        PipelineFile.load(
            Project.write(
                folder.resolve("pipeline.yaml"),
                """
        format: json
        fields: {k: long}
        id: [k]
        dimensions: [{path: a.csv, join: {k: k}}, {path: b.csv, join: {k: k}}]
        """));

    assertThatThrownBy(
            () ->
                new DimensionLoader(pipeline, null, new MemoryBudget(50 << 20), Time.SYSTEM).load())
        .hasMessageStartingWith(
            "Cannot load b.csv: with all else that the dimensions hold, it needs 35 MB of memory, and a heap of 50 MB has 22 for dimensions.");
    // More distinct values than a column remembers.
    assertThat(
            new DimensionLoader(pipeline, null, MemoryBudget.withDimensions(36 << 20), Time.SYSTEM)
                .load()
                .dimensions()
                .get(1)
                .rows())
        .isEqualTo(
            LongStream.range(0, 70_000).mapToObj(row -> List.of(row, "é" + row % 69_000)).toList());
  }
}
