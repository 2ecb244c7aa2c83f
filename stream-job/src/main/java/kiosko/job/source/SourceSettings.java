package kiosko.job.source;

import kiosko.core.kafka.KafkaConnection;
import kiosko.core.memory.MemoryBudget;
import kiosko.job.dedup.IndexSize;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.registry.SchemaRegistry;
import org.jspecify.annotations.Nullable;

/**
 * What the job reads.
 *
 * @param start where a first run starts; null is the earliest record, or wherever an earlier run
 *     did
 * @param skipLost whether to go on past records that retention removed before they were read
 * @param skipTruncate whether to go on past an event that says that the table was emptied
 * @param batchRecords the most offsets in one batch
 */
public record SourceSettings(
    KafkaConnection kafka,
    String topic,
    @Nullable StartPoint start,
    boolean skipLost,
    boolean skipTruncate,
    long batchRecords) {
  public static final long DEFAULT_BATCH_RECORDS = 1_000_000;

  public static SourceSettings of(KafkaConnection kafka, String topic) {
    return new SourceSettings(kafka, topic, null, false, false, DEFAULT_BATCH_RECORDS);
  }

  /** The most records in one batch, as far as the heap has room for their ids. */
  public long batchLimit() {
    return Math.min(batchRecords, new IndexSize(MemoryBudget.ofThisProcess()).batchRecords());
  }

  /** Null unless the pipeline has one. */
  public @Nullable SchemaRegistry registry(Pipeline pipeline) {
    return SchemaRegistry.of(pipeline, topic, kafka.clientProperties()).orElse(null);
  }
}
