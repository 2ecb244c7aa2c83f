package kiosko.inputs.dimension;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import kiosko.core.failure.RefusedException;
import kiosko.schemas.pipeline.PipelineFile;
import kiosko.schemas.value.Field;
import kiosko.tests.fixture.DuckDb;
import kiosko.tests.fixture.Project;

/**
 * A folder of dimension files, read by a pipeline whose orders have a string k, a long n and a
 * timestamp at. A {@code dimension} is its entry in that pipeline, without the braces.
 */
public final class Dimensions {
  public final Path folder = Project.scratch("dimensions");

  /** Has DuckDB write the rows of a query. */
  public void copy(String query, String name, String options) {
    DuckDb.run("COPY (" + query + ") TO '" + folder.resolve(name) + "' (" + options + ")");
  }

  public void parquet(String query, String name) {
    copy(query, name, "FORMAT parquet");
  }

  /** Each row as its values joined by bars. */
  public List<String> rows(String dimension) {
    return load(dimension).rows().stream()
        .map(row -> row.stream().map(Dimensions::text).collect(joining("|")))
        .toList();
  }

  /** The type of each column that it keeps. */
  public Map<String, String> types(String dimension) {
    return load(dimension).kept().stream()
        .collect(toMap(Field::name, column -> column.type().toString()));
  }

  public String refusal(String dimension) {
    return assertThatExceptionOfType(RefusedException.class)
        .isThrownBy(() -> load(dimension))
        .actual()
        .getMessage();
  }

  private Dimension load(String dimension) {
    Path pipeline =
        Project.write(
            folder.resolve("pipeline.yaml"),
            """
            format: json
            timezone: America/Bogota
            fields: {k: string, n: long, at: timestamp}
            id: [n]
            dimensions: [{%s}]
            """
                .replace("%s", dimension));
    return LoadedPipeline.load(PipelineFile.load(pipeline)).dimensions().get(0);
  }

  private static String text(Object value) {
    return value instanceof Number
        ? new BigDecimal(value.toString()).stripTrailingZeros().toPlainString()
        : String.valueOf(value);
  }
}
