package kiosko.tables.snapshot;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import kiosko.inputs.dimension.LoadedPipeline;
import kiosko.schemas.pipeline.PipelineFile;
import kiosko.tests.fixture.Project;

final class Snapshots {
  private Snapshots() {}

  /** Of a pipeline with the one field {@code k}, whose dimensions are in that folder. */
  static DimensionSnapshot first(Path folder, String yaml) {
    PipelineFile file = PipelineFile.load(Project.write(folder.resolve("pipeline.yaml"), yaml));
    return new DimensionSnapshot(1, LoadedPipeline.load(file), List.of(), Map.of("k", 1), 0, false);
  }
}
