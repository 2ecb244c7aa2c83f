package kiosko.job.commit;

import static kiosko.tables.correction.ErasedOrders.KEPT;
import static kiosko.tables.correction.ErasedOrders.REMOVED;

import com.google.common.base.Joiner;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import kiosko.job.dedup.DedupResult;
import kiosko.job.dedup.FingerprintBatch;
import kiosko.job.dedup.Fingerprints;
import kiosko.job.enrich.EnrichedChunk;
import kiosko.job.enrich.EnrichedChunk.Problem;
import kiosko.job.source.decode.Chunk;
import kiosko.schemas.outcome.Reason;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.spark.column.ColumnBatch;
import kiosko.tables.correction.ErasedOrders;
import kiosko.tables.correction.ErasureLookup;
import org.jspecify.annotations.Nullable;

/** Decides what becomes of each record of a chunk. The valid orders claim their ids on the way. */
public final class Triage {
  private final Pipeline pipeline;
  private final Fingerprints fingerprints;
  private final Function<FingerprintBatch, DedupResult> claims;
  private final boolean marksIds;
  private final @Nullable ErasureLookup erased;
  private final int[] erasures = new int[ColumnBatch.MAX_ROWS];
  private final int[] records = new int[ColumnBatch.MAX_ROWS];
  private final @Nullable Problem[] problems = new Problem[ColumnBatch.MAX_ROWS];
  private final Map<Integer, Long> conflictingIds = new HashMap<>();
  private final int[] rows = new int[ColumnBatch.CAPACITY];
  private int rowCount;

  public Triage(
      Pipeline pipeline,
      Fingerprints fingerprints,
      Function<FingerprintBatch, DedupResult> claims,
      @Nullable ErasureLookup erased) {
    this.erased = erased;
    Arrays.fill(erasures, KEPT);
    this.pipeline = pipeline;
    this.fingerprints = fingerprints;
    this.claims = claims;
    this.marksIds = Fingerprints.marksIds(pipeline);
  }

  /** The advice that ends the detail of a conflict between two records' fields. */
  static String cureOfConflict(Pipeline pipeline) {
    return pipeline.hasVersions()
        ? ". If two changes can have one version, end version with kafka_offset"
        : ". If the order has changed, name the fields that put its changes in order under version";
  }

  public void classify(EnrichedChunk enriched) {
    Chunk chunk = enriched.records();
    int valid = 0;
    for (int record = 0; record < chunk.size(); record++) {
      problems[record] = enriched.problem(record);
      if (erased != null) {
        erasures[record] = erasureOf(chunk, record, erased);
      }
      if (isEnriched(chunk, record)) {
        records[valid++] = record;
      }
    }
    claim(chunk, valid);
    if (marksIds) {
      mark(chunk);
    }
    rowCount = 0;
    for (int record = 0; record < chunk.size(); record++) {
      // A reject's raw bytes cannot be blanked, so a reject of a partly erased order is dropped.
      if (erasures[record] != KEPT && problems[record] != null) {
        erasures[record] = REMOVED;
        problems[record] = null;
      }
      if (isEnriched(chunk, record)) {
        for (int row = chunk.firstRow(record); row < chunk.firstRow(record + 1); row++) {
          rows[rowCount++] = row;
        }
      }
    }
  }

  /** Null if the record is enriched, filtered or erased. */
  public @Nullable Problem problem(int record) {
    return problems[record];
  }

  public boolean isEnriched(Chunk chunk, int record) {
    return problems[record] == null && chunk.isOrder(record) && erasures[record] != REMOVED;
  }

  /** The record's kind, as in {@link ErasedOrders}. */
  int erasure(int record) {
    return erasures[record];
  }

  private int erasureOf(Chunk chunk, int record, ErasureLookup lookup) {
    Problem problem = problems[record];
    if (problem != null && problem.reason() == Reason.MALFORMED) {
      return lookup.covers(chunk.record(record)) ? REMOVED : KEPT;
    }
    return chunk.isOrder(record) || chunk.isLeftOut(record)
        ? lookup.of(chunk.columns(), chunk.firstRow(record))
        : KEPT;
  }

  /** The rows of the enriched records are its first {@link #rowCount}. */
  int[] rows() {
    return rows;
  }

  int rowCount() {
    return rowCount;
  }

  /**
   * The fingerprint of the enriched order from which the record differs in its fields; null for any
   * other record.
   */
  @Nullable Long conflictingId(int record) {
    return conflictingIds.get(record);
  }

  /** The advice that ends the record's detail; empty unless its fields conflict. */
  public String cureOf(int record) {
    return conflictingIds.containsKey(record) ? cureOfConflict(pipeline) : "";
  }

  private void claim(Chunk chunk, int count) {
    FingerprintBatch batch = fingerprints.ofNewOrders(chunk, records, count);
    DedupResult repeats = claims.apply(batch);
    conflictingIds.clear();
    for (int i = 0; i < count; i++) {
      Reason reason = repeats.of(i);
      if (reason == null) {
        continue;
      }
      String how;
      if (pipeline.shape().byOffset()) {
        how =
            "from another partition, and offsets cannot say which came first. Key the records by the id, or name a field under version that orders them";
      } else if (reason == Reason.CONFLICT) {
        how = "with other fields";
        conflictingIds.put(records[i], batch.idHigh(i));
      } else {
        how = "with the same fields";
      }
      reject(chunk, records[i], reason, pipeline.idAndVersion(), how);
    }
  }

  private void mark(Chunk chunk) {
    int count = 0;
    for (int record = 0; record < chunk.size(); record++) {
      if (chunk.isLeftOut(record)
          || (isEnriched(chunk, record)
              && fingerprints.marks(chunk.columns(), chunk.firstRow(record)))) {
        records[count++] = record;
      }
    }
    DedupResult known = claims.apply(fingerprints.marksOf(chunk, records, count));
    for (int i = 0; i < count; i++) {
      if (known.of(i) != null) {
        reject(
            chunk,
            records[i],
            Reason.CONFLICT,
            pipeline.id(),
            "and where leaves out this version. If such a change ends an order, move that condition to deleted");
      }
    }
  }

  private void reject(Chunk chunk, int record, Reason reason, List<String> id, String how) {
    problems[record] =
        new Problem(
            reason,
            Joiner.on(", ").withKeyValueSeparator(' ').join(chunk.textOf(record, id))
                + " is already enriched, "
                + how);
  }
}
