package kiosko.job.dedup;

import static java.util.Comparator.comparingLong;
import static org.apache.spark.sql.functions.col;

import com.google.common.base.Stopwatch;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import kiosko.core.time.Time;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.spark.column.ColumnBatch;
import kiosko.spark.row.InternalRows;
import kiosko.tables.commit.Columns;
import kiosko.tables.commit.DuplicateWindow;
import kiosko.tables.delta.DataFile;
import kiosko.tables.delta.TableFiles;
import kiosko.tables.snapshot.DimensionSnapshot;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/**
 * Finds the enriched orders that a batch's conflicts repeat, so that their detail can name the
 * fields. The index holds too little for that, so it takes a scan of {@code enriched}.
 *
 * <p>Scans must not slow down a stream that is full of conflicts. They read the newest files first,
 * and in a large table they get a tenth of the job's time; a conflict whose order is not found is
 * rejected all the same.
 */
public final class ConflictLookup {
  public static final int MAX_IDS = 10_000;
  private static final long SMALL_TABLE_ROWS = 100_000;
  private static final long ROWS_PER_SCAN = 2_000_000;
  private static final Duration MAX_LOOKUP = Duration.ofSeconds(20);
  private static final Duration MAX_CREDIT = Duration.ofSeconds(2);
  private static final int TIME_DIVISOR = 10;

  private final SparkSession spark;
  private final Stopwatch sinceLookup;
  private long creditNanos = MAX_CREDIT.toNanos();

  public ConflictLookup(SparkSession spark, Time time) {
    this.sinceLookup = time.stopwatch();
    this.spark = spark;
  }

  /**
   * The originals of conflicts, by {@link FingerprintBatch#idHigh}. {@code enriched} includes the
   * files of the batch itself.
   */
  public Map<Long, OrderDigest> find(
      LongStream conflicts,
      TableFiles enriched,
      DimensionSnapshot snapshot,
      DuplicateWindow window) {
    creditNanos =
        Math.min(
            MAX_CREDIT.toNanos(), creditNanos + sinceLookup.elapsed().toNanos() / TIME_DIVISOR);
    sinceLookup.reset().start();
    boolean rationed = enriched.rows() > SMALL_TABLE_ROWS;
    if (rationed && creditNanos <= 0) {
      return Map.of();
    }
    long[] ids = conflicts.distinct().limit(MAX_IDS).sorted().toArray();
    Map<Long, OrderDigest> found = new HashMap<>();
    long firstSequence = window.generations().get(0).firstSequence();
    for (List<DataFile> files :
        DataFile.inGroups(newestFirst(enriched, firstSequence), ROWS_PER_SCAN)) {
      if (found.size() == ids.length || sinceLookup.elapsed().compareTo(MAX_LOOKUP) >= 0) {
        break;
      }
      Dataset<Row> rows =
          enriched
              .only(files)
              .read(spark, Columns.enriched(snapshot))
              .where(col(Columns.SEQUENCE).geq(firstSequence));
      scan(rows, snapshot, ids)
          .forEach(
              part -> part.forEach((id, digest) -> found.merge(id, digest, OrderDigest::plus)));
    }
    creditNanos -= rationed ? sinceLookup.elapsed().toNanos() : 0;
    return found;
  }

  private static List<DataFile> newestFirst(TableFiles enriched, long firstSequence) {
    return enriched.files().stream()
        .filter(file -> writtenAt(file) >= firstSequence)
        .sorted(comparingLong(ConflictLookup::writtenAt).reversed())
        .toList();
  }

  /** A file that another tool has written may hold rows of any commit. */
  private static long writtenAt(DataFile file) {
    return DataFile.sequenceIn(file.path()).orElse(Long.MAX_VALUE);
  }

  private static List<Map<Long, OrderDigest>> scan(
      Dataset<Row> rows, DimensionSnapshot snapshot, long[] ids) {
    Pipeline pipeline = snapshot.pipeline();
    Fingerprints fingerprints = new Fingerprints(snapshot);
    Dataset<Row> stored = fingerprints.select(rows, Columns.OFFSET);
    StructType columns = stored.schema();
    return InternalRows.of(stored)
        .mapPartitions(
            partition -> {
              Map<Long, OrderDigest> found = new HashMap<>();
              for (ColumnBatch batch = new ColumnBatch(columns); batch.refill(partition); ) {
                FingerprintBatch hashed = fingerprints.ofStoredRows(batch);
                for (int row = 0; row < batch.size(); row++) {
                  if (Arrays.binarySearch(ids, hashed.idHigh(row)) >= 0) {
                    found.merge(
                        hashed.idHigh(row), digest(batch, row, pipeline), OrderDigest::plus);
                  }
                }
              }
              return List.of(found).iterator();
            })
        .collect();
  }

  private static OrderDigest digest(ColumnBatch batch, int row, Pipeline pipeline) {
    int fields = pipeline.fields().size();
    int version = (int) batch.column(fields).number(row);
    int partition = (int) batch.column(fields + 1).number(row);
    OrderDigest digest =
        new OrderDigest(fields, partition, batch.column(fields + 2).number(row), version);
    digest.add(batch, row, pipeline);
    return digest;
  }
}
