package kiosko.job.commit;

import static kiosko.core.text.Text.format;

import com.google.common.collect.EnumMultiset;
import com.google.common.collect.Multiset;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import kiosko.job.dedup.Claims;
import kiosko.job.dedup.ConflictLookup;
import kiosko.job.dedup.Fingerprints;
import kiosko.job.dedup.OrderDigest;
import kiosko.job.enrich.EnrichedChunk;
import kiosko.job.metrics.BatchPreview;
import kiosko.job.metrics.Diagnosis;
import kiosko.job.metrics.SendTimes;
import kiosko.job.source.decode.Chunk;
import kiosko.schemas.outcome.Counts;
import kiosko.schemas.outcome.Reason;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.wire.EnvelopeReader;
import kiosko.schemas.wire.RawRecord;
import kiosko.spark.column.ColumnSlice;
import kiosko.tables.correction.ErasedOrders;
import kiosko.tables.correction.Erasures;
import kiosko.tables.current.RejectedVersions;
import kiosko.tables.delta.DataFileWriter;
import kiosko.tables.delta.FileLayout;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;

/**
 * Takes one task's records, a chunk at a time, to new files of {@code enriched} or of {@code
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
      Erasures erasures,
      Pipeline pipeline,
      int dimensionsVersion,
      long sequence)
      implements Serializable {}

  private final Plan plan;
  private final DataFileWriter toEnriched;
  private final RejectWriter toRejected;
  private final List<ColumnSlice> origin;
  private final Triage triage;
  private final BatchPreview.Collector preview;
  private final Diagnosis.Collector diagnosis;
  private final SendTimes sent = new SendTimes();
  private final Multiset<Reason> rejected = EnumMultiset.create(Reason.class);
  private final List<WrittenBatch.Conflict> conflicts = new ArrayList<>();
  private long conflictBytes;
  private long enriched;
  private long filtered;
  private long erased;
  private long rows;
  private long tombstones;
  private long bytes;
  private @Nullable String firstProblem;
  private @Nullable String truncate;

  private TaskWriter(Plan plan, DataFileWriter toEnriched, RejectWriter toRejected) {
    this.plan = plan;
    this.toEnriched = toEnriched;
    this.toRejected = toRejected;
    this.origin =
        List.of(
            ColumnSlice.constant(DataTypes.IntegerType, plan.dimensionsVersion),
            ColumnSlice.constant(DataTypes.LongType, plan.sequence),
            // Only a corrected table has these two.
            ColumnSlice.constant(DataTypes.LongType, null),
            ColumnSlice.constant(DataTypes.IntegerType, null));
    this.triage =
        new Triage(
            plan.pipeline,
            plan.fingerprints,
            plan.claims::claim,
            plan.erasures.isEmpty() ? null : plan.erasures.newLookup());
    this.preview = new BatchPreview.Collector(plan.shown);
    this.diagnosis = new Diagnosis.Collector(plan.pipeline.dimensions().size());
  }

  /** {@code rows} are those of {@link Enrichment#applyTo}. */
  static WrittenBatch write(Plan plan, Iterator<UnsafeRow> rows) throws IOException {
    try (DataFileWriter toEnriched = plan.enriched.newFile(plan.sequence);
        RejectWriter toRejected =
            new RejectWriter(plan.rejected, plan.dimensionsVersion, plan.sequence)) {
      TaskWriter writer = new TaskWriter(plan, toEnriched, toRejected);
      for (EnrichedChunk chunk = plan.chunks.over(rows); chunk.advance(); ) {
        writer.write(chunk);
      }
      return writer.finish();
    }
  }

  private void write(EnrichedChunk chunk) throws IOException {
    Chunk records = chunk.records();
    triage.classify(chunk);
    diagnosis.add(chunk);
    for (int record = 0; record < records.size(); record++) {
      RawRecord raw = records.record(record);
      bytes += raw.size();
      if (raw.timestamp() > 0) {
        sent.add(raw.timestamp());
      }
      EnrichedChunk.Problem problem = triage.problem(record);
      if (problem != null) {
        reject(problem, records, record);
      } else if (triage.isEnriched(records, record)) {
        enriched++;
      } else if (triage.erasure(record) == ErasedOrders.REMOVED) {
        erased++;
      } else {
        filtered++;
      }
    }
    List<ColumnSlice> slices = new ArrayList<>(chunk.slices(triage.rows(), triage.rowCount()));
    slices.addAll(origin);
    if (!plan.erasures.isEmpty()) {
      blank(slices, records);
    }
    toEnriched.write(slices, triage.rowCount());
    preview.add(slices, triage.rowCount());
    rows += triage.rowCount();
  }

  /** Nulls the columns that an erasure blanked in earlier versions of the same order. */
  private void blank(List<ColumnSlice> slices, Chunk records) {
    Map<Integer, int[]> positions = new HashMap<>();
    for (int record = 0, row = 0; record < records.size(); record++) {
      if (triage.isEnriched(records, record)) {
        int end = row + records.firstRow(record + 1) - records.firstRow(record);
        for (String column : plan.erasures.blankedBy(triage.erasure(record))) {
          int[] own =
              positions.computeIfAbsent(
                  plan.enriched.columns().fieldIndex(column),
                  ordinal -> slices.get(ordinal).positions().clone());
          Arrays.fill(own, row, end, ColumnSlice.NULL);
        }
        row = end;
      }
    }
    positions.forEach(
        (ordinal, own) ->
            slices.set(
                ordinal,
                new ColumnSlice(
                    slices.get(ordinal).values(), own, slices.get(ordinal).isDictionary())));
  }

  /** Conflicts go to the driver, as long as they are few, to learn how they differ. */
  private void reject(EnrichedChunk.Problem problem, Chunk records, int record) throws IOException {
    RawRecord raw = records.record(record);
    count(problem, raw);
    Rejection rejection =
        Rejection.of(problem.reason(), problem.detail(), raw, orderKey(records, record));
    Long id = problem.reason() == Reason.CONFLICT ? triage.conflictingId(record) : null;
    if (id == null
        || conflicts.size() >= ConflictLookup.MAX_IDS
        || conflictBytes >= MAX_CONFLICT_BYTES) {
      toRejected.write(rejection.withDetail(triage.cureOf(record)));
      return;
    }
    OrderDigest digest =
        new OrderDigest(
            plan.pipeline.fields().size(), raw.partition(), raw.offset(), plan.dimensionsVersion);
    for (int row = records.firstRow(record); row < records.firstRow(record + 1); row++) {
      digest.add(records.columns(), row, plan.pipeline);
    }
    conflicts.add(new WrittenBatch.Conflict(rejection, id, digest));
    conflictBytes += raw.size();
  }

  private void count(EnrichedChunk.Problem problem, RawRecord record) {
    rejected.add(problem.reason());
    diagnosis.add(problem);
    if (problem.reason() != Reason.MALFORMED) {
      return;
    }
    if (record.value() == null) {
      tombstones++;
    } else if (problem.detail().startsWith(EnvelopeReader.TRUNCATE)) {
      truncate = format("partition %d, offset %d", record.partition(), record.offset());
    }
    if (record.value() != null && firstProblem == null) {
      firstProblem = problem.detail();
    }
  }

  private @Nullable String orderKey(Chunk records, int record) {
    Map<String, String> key =
        plan.pipeline.hasVersions()
            ? records.textOf(record, plan.pipeline.idAndVersion())
            : Map.of();
    return key.isEmpty() ? null : RejectedVersions.orderKey(key);
  }

  private WrittenBatch finish() throws IOException {
    return new WrittenBatch(
        toEnriched.finish().stream().toList(),
        toRejected.finish(),
        conflicts,
        Counts.of(enriched, rejected::count).with(filtered, rows).withErased(erased),
        tombstones,
        firstProblem,
        truncate,
        bytes,
        List.of(sent),
        preview.finish(diagnosis.finish()));
  }
}
