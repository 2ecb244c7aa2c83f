package kiosko.job.commit;

import static java.util.Comparator.comparing;
import static org.apache.spark.sql.functions.col;

import com.google.common.collect.Iterators;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import kiosko.job.source.decode.TaskChunk;
import kiosko.schemas.outcome.Counts;
import kiosko.schemas.outcome.Reason;
import kiosko.spark.row.InternalRows;
import kiosko.tables.commit.Columns;
import kiosko.tables.commit.PendingRetry;
import kiosko.tables.commit.RejectedRecord;
import kiosko.tables.delta.DataFile;
import kiosko.tables.delta.TableFiles;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.functions;

/**
 * The rejected records that are due for a retry, taken a few files at a time, oldest first. The
 * table and the commit record say which they are, so a restart goes on where the job was.
 */
final class RetryQueue {

  private static final long MAX_BYTES_PER_STEP = 128L << 20;
  private static final long MAX_ROWS_PER_COMPACTED_FILE = 1_000_000;
  private static final int MIN_FILES_PER_COMPACTED_FILE = 4;

  /**
   * A file's records that are due. The {@code stale} ones are unmatched under earlier dimensions.
   */
  private record Due(long malformed, long unmatched, long stale) implements Serializable {
    static final Due NONE = new Due(0, 0, 0);

    Due plus(Due other) {
      return new Due(malformed + other.malformed, unmatched + other.unmatched, stale + other.stale);
    }
  }

  /**
   * Files of {@code rejected} to replace.
   *
   * @param taken their records that are retried; {@code kept} are the others
   * @param left what will still be due after it
   */
  record Step(
      List<DataFile> files,
      Dataset<Row> retried,
      Dataset<Row> kept,
      Counts taken,
      PendingRetry left,
      boolean isLast) {
    /** Decoded into {@code chunk} as the topic's records are, by one task, in the topic's order. */
    Dataset<Row> decoded(SparkSession session, TaskChunk chunk) {
      Dataset<Row> stored =
          RejectedRecord.select(retried)
              .coalesce(1)
              .sortWithinPartitions(Columns.PARTITION, Columns.OFFSET);
      JavaRDD<InternalRow> rows =
          InternalRows.of(stored)
              .mapPartitions(part -> chunk.rowsOf(Iterators.transform(part, RejectedRecord::read)));
      return InternalRows.toDataset(session, rows, chunk.schema());
    }
  }

  private final SparkSession spark;
  private final int dimensionsVersion;
  private final long askedUpTo;
  private final long maxRows;
  private final Map<String, Due> byFileName = new HashMap<>();

  /**
   * Due are the records that earlier dimensions left unmatched, and the malformed and unmatched
   * ones of all commits up to {@code askedUpTo}. A step has one file, or else at most {@code
   * maxRows}.
   */
  RetryQueue(SparkSession spark, int dimensionsVersion, long askedUpTo, long maxRows) {
    this.spark = spark;
    this.dimensionsVersion = dimensionsVersion;
    this.askedUpTo = askedUpTo;
    this.maxRows = maxRows;
  }

  /**
   * The groups in which small files can be compacted and still fit in a step. A file that fills
   * over a quarter of a step is left out.
   */
  static List<List<DataFile>> toCompact(TableFiles small) throws IOException {
    List<List<DataFile>> groups = new ArrayList<>();
    double room = 0;
    for (DataFile file : small.files()) {
      double share =
          Math.max(
              (double) small.uncompressedBytes(file) / MAX_BYTES_PER_STEP,
              (double) file.rows() / MAX_ROWS_PER_COMPACTED_FILE);
      if (share * MIN_FILES_PER_COMPACTED_FILE <= 1) {
        if (share >= room) {
          groups.add(new ArrayList<>());
          room = 1;
        }
        groups.get(groups.size() - 1).add(file);
        room -= share;
      }
    }
    return groups;
  }

  /** Empty if nothing is due. */
  Optional<Step> next(TableFiles rejected) throws IOException {
    survey(rejected);
    Function<DataFile, Due> dueIn =
        file -> byFileName.getOrDefault(rejected.pathOf(file).getName(), Due.NONE);
    List<DataFile> due =
        rejected.files().stream()
            .filter(file -> !dueIn.apply(file).equals(Due.NONE))
            .sorted(
                comparing((DataFile file) -> file.bounds(Columns.SEQUENCE).lowerEndpoint())
                    .thenComparing(file -> file.bounds(Columns.OFFSET).lowerEndpoint()))
            .toList();
    if (due.isEmpty()) {
      return Optional.empty();
    }
    List<DataFile> files = new ArrayList<>();
    long bytes = 0;
    for (DataFile file : DataFile.inGroups(due, maxRows).get(0)) {
      bytes += rejected.uncompressedBytes(file);
      if (bytes > MAX_BYTES_PER_STEP && !files.isEmpty()) {
        break;
      }
      files.add(file);
    }
    Due taken = files.stream().map(dueIn).reduce(Due.NONE, Due::plus);
    boolean isLast = files.size() == due.size();
    Dataset<Row> rows = rejected.only(files).read(spark, Columns.REJECTED);
    return Optional.of(
        new Step(
            files,
            rows.where(isDue()),
            rows.where(functions.not(isDue())),
            new Counts(0, taken.malformed, taken.unmatched, 0, 0),
            isLast
                ? PendingRetry.NONE
                : new PendingRetry(
                    due.stream().map(dueIn).mapToLong(Due::stale).sum() - taken.stale, askedUpTo),
            isLast));
  }

  /** Counts the due records in files that it has not seen yet, such as newly compacted ones. */
  private void survey(TableFiles rejected) {
    TableFiles unknown =
        rejected.only(
            file ->
                !byFileName.containsKey(rejected.pathOf(file).getName())
                    && (file.bounds(Columns.DIMENSIONS_VERSION).lowerEndpoint() < dimensionsVersion
                        || file.bounds(Columns.SEQUENCE).lowerEndpoint() <= askedUpTo));
    if (unknown.files().isEmpty()) {
      return;
    }
    List<Map<String, Due>> found =
        InternalRows.runTasks(
            unknown
                .read(spark, Columns.REJECTED)
                .where(isDue())
                .select(col("_metadata.file_name"), has(Reason.MALFORMED), isStale()),
            RetryQueue::count);
    unknown.files().forEach(file -> byFileName.put(rejected.pathOf(file).getName(), Due.NONE));
    found.forEach(part -> part.forEach((name, due) -> byFileName.merge(name, due, Due::plus)));
  }

  private static Map<String, Due> count(Iterator<UnsafeRow> rows) {
    Map<String, Due> counts = new HashMap<>();
    rows.forEachRemaining(
        row -> {
          int malformed = row.getBoolean(1) ? 1 : 0;
          counts.merge(
              row.getString(0),
              new Due(malformed, 1 - malformed, row.getBoolean(2) ? 1 : 0),
              Due::plus);
        });
    return counts;
  }

  private Column isDue() {
    return isStale()
        .or(
            has(Reason.MALFORMED)
                .or(has(Reason.UNMATCHED))
                .and(col(Columns.SEQUENCE).leq(askedUpTo)));
  }

  private Column isStale() {
    return has(Reason.UNMATCHED).and(col(Columns.DIMENSIONS_VERSION).lt(dimensionsVersion));
  }

  private static Column has(Reason reason) {
    return col(Columns.REASON).equalTo(reason.label());
  }
}
