package kiosko.inputs.dimension;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import kiosko.inputs.columnar.ColumnarFile;
import kiosko.inputs.file.CsvFile;
import kiosko.inputs.file.RowFile;
import kiosko.schemas.pipeline.DimensionSpec;

/** Chooses the reader of a dimension. A new kind of source is a {@link RowFile}, chosen here. */
public final class DimensionSources {
  private DimensionSources() {}

  public static RowFile open(Path path, DimensionSpec spec) {
    return isColumnar(path)
        ? new ColumnarFile(path)
        : new CsvFile(path, spec.csv(), DimensionReader.joinColumns(spec));
  }

  public static boolean isColumnar(Path path) {
    return Files.isDirectory(path) || path.toString().toLowerCase(Locale.ROOT).endsWith(".parquet");
  }
}
