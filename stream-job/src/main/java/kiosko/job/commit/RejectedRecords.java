package kiosko.job.commit;

import static org.apache.spark.sql.functions.col;

import com.google.common.collect.Iterators;
import java.util.List;
import java.util.Set;
import kiosko.job.source.decode.TaskChunk;
import kiosko.schemas.outcome.Reason;
import kiosko.spark.row.InternalRows;
import kiosko.tables.commit.Columns;
import kiosko.tables.commit.RejectedRecord;
import kiosko.tables.delta.DataFile;
import kiosko.tables.delta.TableFiles;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.functions;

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
                    .where(
                        col(Columns.VALUE)
                            .isNull()
                            .and(col(Columns.REASON).equalTo(Reason.MALFORMED.label())))
                    .select(Columns.OFFSET))
            .count();
  }

  List<DataFile> files() {
    return files;
  }

  /** Decoded into {@code chunk} as the topic's records are, by one task, in the topic's order. */
  Dataset<Row> toRetry(TaskChunk chunk) {
    Dataset<Row> stored =
        RejectedRecord.select(rows.where(isRetried))
            .coalesce(1)
            .sortWithinPartitions(Columns.PARTITION, Columns.OFFSET);
    JavaRDD<InternalRow> decoded =
        InternalRows.of(stored)
            .mapPartitions(part -> chunk.rowsOf(Iterators.transform(part, RejectedRecord::read)));
    return InternalRows.toDataset(rows.sparkSession(), decoded, chunk.schema());
  }

  Dataset<Row> toKeep() {
    return rows.where(functions.not(isRetried));
  }
}
