package kiosko.job.commit;

import com.google.common.collect.EnumMultiset;
import com.google.common.collect.Multiset;
import java.io.IOException;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.StringJoiner;
import kiosko.job.dedup.Claims;
import kiosko.job.dedup.ConflictLookup;
import kiosko.job.dedup.DedupResult;
import kiosko.job.dedup.FingerprintBatch;
import kiosko.job.dedup.Fingerprints;
import kiosko.job.dedup.OrderDigest;
import kiosko.job.enrich.EnrichedChunk;
import kiosko.job.metrics.BatchPreview;
import kiosko.job.metrics.SendTimes;
import kiosko.job.source.decode.Chunk;
import kiosko.schemas.outcome.Counts;
import kiosko.schemas.outcome.Reason;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.value.Field;
import kiosko.spark.column.ColumnBatch;
import kiosko.spark.column.ColumnSlice;
import kiosko.spark.row.SparkTypes;
import kiosko.tables.delta.DataFileWriter;
import kiosko.tables.delta.FileLayout;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;

/**
 * Takes one task's records, a chunk at a time, to a new file of {@code enriched} or of {@code
 * rejected}.
 */
final class TaskWriter {
  private static final long MAX_CONFLICT_BYTES = 16 << 20;

  /** What is the same for every task of a batch. */
  record Plan(
      EnrichedChunk.Source chunks,
      Fingerprints fingerprints,
      Claims.Client claims,
      FileLayout enriched,
      FileLayout rejected,
      BatchPreview.Shown shown,
      Pipeline pipeline,
      int dimensionsVersion,
      long sequence)
      implements Serializable {}

  private final Plan plan;
  private final DataFileWriter toEnriched;
  private final DataFileWriter toRejected;
  private final List<ColumnSlice> origin;
  private final int[] idOrdinals;
  private final int[] selected = new int[ColumnBatch.MAX_ROWS];
  private final BatchPreview.Collector preview;
  private final SendTimes sent = new SendTimes();
  private final Multiset<Reason> rejected = EnumMultiset.create(Reason.class);
  private final List<WrittenBatch.Conflict> conflicts = new ArrayList<>();
  private long conflictBytes;
  private long enriched;
  private long tombstones;
  private long bytes;
  private @Nullable String firstProblem;

  private TaskWriter(Plan plan, DataFileWriter toEnriched, DataFileWriter toRejected) {
    this.plan = plan;
    this.toEnriched = toEnriched;
    this.toRejected = toRejected;
    this.origin =
        List.of(
            ColumnSlice.constant(DataTypes.IntegerType, plan.dimensionsVersion),
            ColumnSlice.constant(DataTypes.LongType, plan.sequence));
    this.idOrdinals =
        plan.pipeline.idFields().stream().mapToInt(plan.pipeline.fields()::indexOf).toArray();
    this.preview = new BatchPreview.Collector(plan.shown);
  }

  /** {@code rows} are those of {@link Enrichment#applyTo}. */
  static WrittenBatch write(Plan plan, Iterator<UnsafeRow> rows) throws IOException {
    try (DataFileWriter toEnriched = plan.enriched.newFile(plan.sequence);
        DataFileWriter toRejected = plan.rejected.newFile(plan.sequence)) {
      TaskWriter writer = new TaskWriter(plan, toEnriched, toRejected);
      for (EnrichedChunk chunk = plan.chunks.over(rows); chunk.advance(); ) {
        writer.write(chunk);
      }
      return writer.finish();
    }
  }

  private void write(EnrichedChunk chunk) throws IOException {
    Chunk records = chunk.records();
    int valid = selectValid(chunk);
    FingerprintBatch fingerprints =
        plan.fingerprints.ofNewOrders(records.columns(), selected, valid);
    int fresh = rejectOthers(chunk, fingerprints, plan.claims.claim(fingerprints));
    List<ColumnSlice> slices = new ArrayList<>(chunk.slices(selected, fresh));
    slices.addAll(origin);
    toEnriched.write(slices, fresh);
    preview.add(slices, fresh);
    enriched += fresh;
  }

  private int selectValid(EnrichedChunk chunk) {
    int valid = 0;
    for (int row = 0; row < chunk.records().size(); row++) {
      ConsumerRecord<ByteBuffer, ByteBuffer> record = chunk.records().record(row);
      bytes += Chunk.sizeOf(record);
      if (record.timestamp() > 0) {
        sent.add(record.timestamp());
      }
      if (chunk.problem(row) == null) {
        selected[valid++] = row;
      }
    }
    return valid;
  }

  /**
   * Leaves selected only the orders that have claimed their ids, and returns how many those are.
   */
  private int rejectOthers(EnrichedChunk chunk, FingerprintBatch fingerprints, DedupResult repeats)
      throws IOException {
    int fresh = 0;
    for (int row = 0, order = 0; row < chunk.records().size(); row++) {
      EnrichedChunk.Problem problem = chunk.problem(row);
      if (problem != null) {
        rejectInvalid(problem, chunk.records().record(row));
        continue;
      }
      Reason repeat = repeats.of(order);
      if (repeat == null) {
        selected[fresh++] = row;
      } else {
        rejectRepeat(repeat, chunk.records(), row, fingerprints.idHigh(order));
      }
      order++;
    }
    return fresh;
  }

  private void rejectInvalid(
      EnrichedChunk.Problem problem, ConsumerRecord<ByteBuffer, ByteBuffer> record)
      throws IOException {
    if (record.value() == null) {
      tombstones++;
    } else if (problem.reason() == Reason.MALFORMED && firstProblem == null) {
      firstProblem = problem.detail();
    }
    rejected.add(problem.reason());
    write(Rejection.of(problem.reason(), problem.detail(), record));
  }

  /** Conflicts go to the driver, as long as they are few, to learn how they differ. */
  private void rejectRepeat(Reason reason, Chunk records, int row, long id) throws IOException {
    ConsumerRecord<ByteBuffer, ByteBuffer> record = records.record(row);
    String fields = reason == Reason.DUPLICATE ? "the same fields" : "other fields";
    Rejection rejection =
        Rejection.of(reason, idOf(records, row) + " is already enriched, with " + fields, record);
    rejected.add(reason);
    if (reason == Reason.DUPLICATE
        || conflicts.size() >= ConflictLookup.MAX_IDS
        || conflictBytes >= MAX_CONFLICT_BYTES) {
      write(rejection);
      return;
    }
    OrderDigest digest =
        new OrderDigest(
            records.columns(),
            row,
            plan.pipeline.fields().size(),
            record.partition(),
            record.offset(),
            plan.dimensionsVersion);
    conflicts.add(new WrittenBatch.Conflict(rejection, id, digest));
    conflictBytes += Chunk.sizeOf(record);
  }

  private void write(Rejection rejection) throws IOException {
    toRejected.write(rejection.toRow(plan.dimensionsVersion, plan.sequence));
  }

  private String idOf(Chunk records, int row) {
    StringJoiner id = new StringJoiner(", ");
    for (int ordinal : idOrdinals) {
      Field field = plan.pipeline.fields().get(ordinal);
      id.add(
          field.name()
              + " "
              + SparkTypes.text(records.columns().column(ordinal).get(row), field.type()));
    }
    return id.toString();
  }

  private WrittenBatch finish() throws IOException {
    return new WrittenBatch(
        toEnriched.finish().stream().toList(),
        toRejected.finish().stream().toList(),
        conflicts,
        Counts.of(enriched, rejected::count),
        tombstones,
        firstProblem,
        bytes,
        List.of(sent),
        preview.finish());
  }
}
