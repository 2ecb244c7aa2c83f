package kiosko.inputs.dimension;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import kiosko.inputs.columnar.ColumnarFile;
import kiosko.inputs.file.CsvFile;
import kiosko.inputs.file.JsonLinesFile;
import kiosko.inputs.file.RowFile;
import kiosko.schemas.pipeline.DimensionSpec;
import kiosko.schemas.pipeline.PipelineFile;

/** Chooses the reader of a dimension's file. */
public final class DimensionFiles {
  private DimensionFiles() {}

  /** {@code spec} is that of a file. */
  public static RowFile open(Path path, DimensionSpec spec) {
    if (isColumnar(path)) {
      return new ColumnarFile(path);
    }
    return JsonLinesFile.hasExtension(path)
        ? new JsonLinesTable(new JsonLinesFile(path), spec.columns() == null)
        : new CsvFile(
            path, ((DimensionSpec.File) spec.source()).csv(), DimensionReader.joinColumns(spec));
  }

  public static boolean isColumnar(Path path) {
    return Files.isDirectory(path) || path.toString().toLowerCase(Locale.ROOT).endsWith(".parquet");
  }

  /** On disk; or in memory, for a dimension that is no file. */
  public static long bytesOf(PipelineFile file, Dimension dimension) {
    return file.resolve(dimension.spec())
        .map(ColumnarFile::bytesOnDisk)
        .orElseGet(dimension.rows()::bytes);
  }
}
