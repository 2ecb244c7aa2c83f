package kiosko.tables.delta;

import static kiosko.core.failure.Setting.OUT;
import static kiosko.core.text.Text.format;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import kiosko.core.failure.Causes;
import kiosko.core.failure.RefusedException;
import kiosko.tables.storage.OutFolder;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.parquet.HadoopReadOptions;
import org.apache.parquet.column.statistics.IntStatistics;
import org.apache.parquet.column.statistics.LongStatistics;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.hadoop.util.HadoopInputFile;
import org.apache.parquet.schema.LogicalTypeAnnotation.DecimalLogicalTypeAnnotation;
import shaded.parquet.org.apache.thrift.TException;

/**
 * A data file that is not the one that the table's log describes.
 *
 * @param problem a sentence that names the file, what is wrong with it, and the remedy
 * @param readable whether its rows can be read all the same
 */
public record DamagedFile(DataFile file, String problem, boolean readable) {
  /** What to do about anything of the tables that is lost or damaged. */
  public static final String REMEDY =
      "Restore it from a backup, or start again with an empty " + OUT;

  public static final String REBUILD_CURRENT =
      "Delete the folder current, and the job builds it again from enriched";

  /** Compares the file's size and footer with the log. It reads no rows. */
  static Optional<DamagedFile> find(TableFiles table, DataFile file) {
    try {
      FileStatus status = table.out().storage().status(table.pathOf(file));
      List<BlockMetaData> rowGroups = rowGroups(table, status);
      Optional<String> difference =
          status.getLen() == file.bytes()
              ? differenceFromStatistics(rowGroups, file)
              : Optional.of(
                  format("it has %,d bytes, and the log says %,d", status.getLen(), file.bytes()));
      return difference.map(
          what ->
              new DamagedFile(
                  file,
                  format(
                      "The file %s was replaced: %s. %s.",
                      table.pathOf(file), what, remedyFor(table)),
                  true));
    } catch (FileNotFoundException e) {
      return Optional.of(gone(table, file));
    } catch (IOException e) {
      // A failure to reach the file says nothing about its content.
      if (Causes.find(e, TException.class).isEmpty() || table.out().storage().isOutage(e)) {
        throw new UncheckedIOException(e);
      }
      return Optional.of(unreadable(table, file, e));
    } catch (RuntimeException e) {
      if (table.out().storage().isOutage(e)) {
        throw e;
      }
      // Parquet has no exception of its own for a file that is not Parquet.
      return Optional.of(unreadable(table, file, e));
    }
  }

  private static String remedyFor(TableFiles table) {
    return remedyFor(table.out(), table.table());
  }

  static String remedyFor(OutFolder out, Path table) {
    return table.equals(out.current()) ? REBUILD_CURRENT : REMEDY;
  }

  static DamagedFile gone(TableFiles table, DataFile file) {
    return new DamagedFile(
        file,
        format("A file of the table is gone: %s. %s.", table.pathOf(file), remedyFor(table)),
        false);
  }

  static DamagedFile unreadable(TableFiles table, DataFile file, Throwable cause) {
    return new DamagedFile(
        file,
        format(
            "The file %s is damaged: %s. %s.",
            table.pathOf(file), Causes.reason(cause), remedyFor(table)),
        false);
  }

  RefusedException refusal() {
    return new RefusedException("%s", problem);
  }

  static List<BlockMetaData> rowGroups(TableFiles table, FileStatus status) throws IOException {
    try (ParquetFileReader reader =
        ParquetFileReader.open(
            HadoopInputFile.fromStatus(status, table.out().hadoop()),
            HadoopReadOptions.builder(table.out().hadoop()).build())) {
      return reader.getRowGroups();
    }
  }

  /** The row count and the bounds of whole numbers, which every writer records exactly. */
  private static Optional<String> differenceFromStatistics(
      List<BlockMetaData> rowGroups, DataFile file) {
    JsonNode logged = file.logged();
    long rows = rowGroups.stream().mapToLong(BlockMetaData::getRowCount).sum();
    if (differs(logged.path("numRecords"), rows)) {
      return Optional.of(format("it has %,d rows, and the log says %,d", rows, file.rows()));
    }
    return wholeNumberBounds(rowGroups).entrySet().stream()
        .filter(
            column ->
                differs(logged.path("minValues").path(column.getKey()), column.getValue().getMin())
                    || differs(
                        logged.path("maxValues").path(column.getKey()), column.getValue().getMax()))
        .map(column -> "its column " + column.getKey() + " has other bounds than the log says")
        .findFirst();
  }

  private static Map<String, LongSummaryStatistics> wholeNumberBounds(
      List<BlockMetaData> rowGroups) {
    Map<String, LongSummaryStatistics> columns = new TreeMap<>();
    for (BlockMetaData rowGroup : rowGroups) {
      for (ColumnChunkMetaData chunk : rowGroup.getColumns()) {
        Statistics<?> values = chunk.getStatistics();
        if (values.hasNonNullValue()
            && (values instanceof IntStatistics || values instanceof LongStatistics)
            && !(chunk.getPrimitiveType().getLogicalTypeAnnotation()
                instanceof DecimalLogicalTypeAnnotation)) {
          LongSummaryStatistics bounds =
              columns.computeIfAbsent(
                  chunk.getPath().toDotString(), name -> new LongSummaryStatistics());
          bounds.accept(((Number) values.genericGetMin()).longValue());
          bounds.accept(((Number) values.genericGetMax()).longValue());
        }
      }
    }
    return columns;
  }

  private static boolean differs(JsonNode logged, long found) {
    return logged.isIntegralNumber() && logged.asLong() != found;
  }
}
