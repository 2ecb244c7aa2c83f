package kiosko.job.commit;

import static org.apache.spark.sql.functions.col;

import com.google.common.collect.AbstractIterator;
import com.google.common.collect.Iterators;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import kiosko.job.source.decode.TaskChunk;
import kiosko.schemas.outcome.Reason;
import kiosko.spark.column.ColumnBatch;
import kiosko.spark.row.InternalRows;
import kiosko.tables.commit.Columns;
import kiosko.tables.delta.DataFile;
import kiosko.tables.delta.TableFiles;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.functions;
import org.jspecify.annotations.Nullable;

/**
 * The files of {@code rejected} that hold records of some reasons, split into those and the rest.
 */
final class RejectedRecords {
  private final List<DataFile> files;
  private final Dataset<Row> rows;
  private final Column isRetried;

  RejectedRecords(SparkSession spark, TableFiles rejected, Set<Reason> reasons) {
    this.isRetried =
        col(Columns.REASON).isInCollection(reasons.stream().map(Reason::label).toList());
    Set<String> names =
        reasons.isEmpty()
            ? Set.of()
            : Set.copyOf(
                rejected
                    .read(spark, Columns.REJECTED)
                    .where(isRetried)
                    .select("_metadata.file_name")
                    .coalesce(1)
                    .distinct()
                    .as(Encoders.STRING())
                    .collectAsList());
    this.files =
        rejected.files().stream()
            .filter(file -> names.contains(rejected.pathOf(file).getName()))
            .toList();
    this.rows = rejected.only(files).read(spark, Columns.REJECTED);
  }

  static long countTombstones(SparkSession spark, TableFiles rejected) {
    return rejected.files().isEmpty()
        ? 0
        : InternalRows.of(
                rejected
                    .read(spark, Columns.REJECTED)
                    .where(col(Columns.VALUE).isNull())
                    .select(Columns.OFFSET))
            .count();
  }

  List<DataFile> files() {
    return files;
  }

  /** Decoded into {@code chunk} as the topic's records are, by one task, in the topic's order. */
  Dataset<Row> toRetry(TaskChunk chunk) {
    Dataset<Row> stored =
        rows.where(isRetried)
            .select(Columns.PARTITION, Columns.OFFSET, Columns.KEY, Columns.VALUE)
            .coalesce(1)
            .sortWithinPartitions(Columns.PARTITION, Columns.OFFSET);
    JavaRDD<InternalRow> decoded =
        InternalRows.of(stored)
            .mapPartitions(
                part ->
                    Iterators.concat(
                        Iterators.transform(
                            inChunks(part), records -> chunk.fill(records).rowIterator())));
    return InternalRows.toDataset(rows.sparkSession(), decoded, chunk.schema());
  }

  private static Iterator<List<ConsumerRecord<ByteBuffer, ByteBuffer>>> inChunks(
      Iterator<UnsafeRow> rows) {
    return new AbstractIterator<>() {
      @Override
      protected @Nullable List<ConsumerRecord<ByteBuffer, ByteBuffer>> computeNext() {
        List<ConsumerRecord<ByteBuffer, ByteBuffer>> records = new ArrayList<>();
        for (long bytes = 0;
            records.size() < ColumnBatch.MAX_ROWS
                && bytes < ColumnBatch.MAX_BYTES
                && rows.hasNext(); ) {
          UnsafeRow row = rows.next();
          records.add(
              new ConsumerRecord<>(
                  "", row.getInt(0), row.getLong(1), bufferAt(row, 2), bufferAt(row, 3)));
          bytes += row.getSizeInBytes();
        }
        return records.isEmpty() ? endOfData() : records;
      }
    };
  }

  private static @Nullable ByteBuffer bufferAt(UnsafeRow row, int ordinal) {
    return row.isNullAt(ordinal) ? null : ByteBuffer.wrap(row.getBinary(ordinal));
  }

  Dataset<Row> toKeep() {
    return rows.where(functions.not(isRetried));
  }
}
