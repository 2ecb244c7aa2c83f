package kiosko.audit.check;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.SetMultimap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import kiosko.spark.column.ColumnarScans;
import kiosko.tables.commit.Columns;
import kiosko.tables.delta.DataFile;
import kiosko.tables.delta.TableFiles;
import org.apache.commons.io.function.Uncheck;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/**
 * A data file, as an audit has found it. Its component names are a stored format.
 *
 * @param name unique among both tables
 * @param contentTag as {@link TableStorage#contentTag} gives it
 * @param blocks those that it has rows in
 */
record AuditedFile(String name, String contentTag, Set<Block.Key> blocks) {
  static String nameOf(TableFiles table, DataFile file) {
    return table.table().getName() + "/" + file.path();
  }

  /**
   * Each of the table's files. It reads the rows of only those that are not {@code known}, or have
   * changed.
   */
  static List<AuditedFile> survey(
      SparkSession spark, TableFiles table, Map<String, AuditedFile> known) {
    Map<DataFile, String> tags =
        table.files().parallelStream()
            .collect(
                toMap(
                    file -> file,
                    file ->
                        Uncheck.get(() -> table.out().storage().contentTag(table.pathOf(file)))));
    Function<DataFile, Optional<AuditedFile>> unchanged =
        file ->
            Optional.ofNullable(known.get(nameOf(table, file)))
                .filter(earlier -> earlier.contentTag.equals(tags.get(file)));
    SetMultimap<String, Block.Key> blocks =
        blocksByFileName(spark, table.only(file -> unchanged.apply(file).isEmpty()));
    return table.files().stream()
        .map(
            file ->
                unchanged
                    .apply(file)
                    .orElseGet(
                        () ->
                            new AuditedFile(
                                nameOf(table, file),
                                requireNonNull(tags.get(file)),
                                Set.copyOf(blocks.get(table.pathOf(file).getName())))))
        .toList();
  }

  private static SetMultimap<String, Block.Key> blocksByFileName(
      SparkSession spark, TableFiles files) {
    SetMultimap<String, Block.Key> blocks = HashMultimap.create();
    if (!files.files().isEmpty()) {
      StructType position =
          new StructType()
              .add(Columns.PARTITION, DataTypes.IntegerType)
              .add(Columns.OFFSET, DataTypes.LongType);
      ColumnarScans.of(files.readAsFound(spark, position))
          .mapPartitions(batches -> List.of(blocksIn(batches)).iterator())
          .collect()
          .forEach(blocks::putAll);
    }
    return blocks;
  }

  private static SetMultimap<String, Block.Key> blocksIn(Iterator<ColumnarBatch> batches) {
    SetMultimap<String, Block.Key> blocks = HashMultimap.create();
    while (batches.hasNext()) {
      ColumnarBatch batch = batches.next();
      Set<Block.Key> ofFile = blocks.get(ColumnarScans.currentFileName());
      long[] partitions = EnrichedScan.numbers(batch.column(0), batch.numRows());
      long[] offsets = EnrichedScan.numbers(batch.column(1), batch.numRows());
      for (int row = 0; row < offsets.length; row++) {
        if (row == 0
            || partitions[row] != partitions[row - 1]
            || offsets[row] >> Block.BITS != offsets[row - 1] >> Block.BITS) {
          ofFile.add(Block.Key.of((int) partitions[row], offsets[row]));
        }
      }
    }
    return blocks;
  }
}
