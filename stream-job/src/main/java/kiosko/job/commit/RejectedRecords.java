package kiosko.job.commit;

import static org.apache.spark.sql.functions.col;

import java.util.List;
import java.util.Set;
import kiosko.schemas.outcome.Reason;
import kiosko.spark.row.InternalRows;
import kiosko.tables.commit.Columns;
import kiosko.tables.delta.DataFile;
import kiosko.tables.delta.TableFiles;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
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
                    .where(col(Columns.VALUE).isNull())
                    .select(Columns.OFFSET))
            .count();
  }

  List<DataFile> files() {
    return files;
  }

  /** In the shape of Spark's Kafka source. */
  Dataset<Row> toRetry() {
    return rows.where(isRetried)
        .select(
            col(Columns.KEY),
            col(Columns.VALUE),
            col(Columns.PARTITION).as("partition"),
            col(Columns.OFFSET).as("offset"));
  }

  Dataset<Row> toKeep() {
    return rows.where(functions.not(isRetried));
  }
}
