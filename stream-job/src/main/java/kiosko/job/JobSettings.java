package kiosko.job;

import kiosko.core.kafka.KafkaConnection;
import kiosko.core.time.StopSignal;
import kiosko.job.source.StartPoint;
import kiosko.schemas.pipeline.PipelineFile;
import kiosko.schemas.registry.SchemaRegistry;
import kiosko.spark.session.SparkSettings;
import kiosko.tables.storage.OutFolder;
import org.jspecify.annotations.Nullable;

/**
 * What one run of the job is asked to do.
 *
 * @param drain once this is raised, the job reads what the topic then has, and ends
 * @param start where a first run starts; null is the earliest record, or wherever an earlier run
 *     did
 * @param duplicateWindow null keeps the tables' own, or takes the default
 * @param skipLost go on past records that retention removed before they were read
 * @param batchRecords the most offsets in one batch
 */
public record JobSettings(
    PipelineFile pipeline,
    KafkaConnection kafka,
    String topic,
    OutFolder out,
    SparkSettings spark,
    StopSignal drain,
    @Nullable StartPoint start,
    @Nullable Long duplicateWindow,
    boolean retryRejected,
    boolean skipLost,
    long batchRecords) {
  public static final long DEFAULT_BATCH_RECORDS = 1_000_000;

  /** Null unless the pipeline has one. */
  public @Nullable SchemaRegistry registry() {
    return SchemaRegistry.of(pipeline.pipeline(), topic, kafka.clientProperties()).orElse(null);
  }

  public static JobSettings defaults(
      PipelineFile pipeline,
      KafkaConnection kafka,
      String topic,
      OutFolder out,
      SparkSettings spark,
      StopSignal drain) {
    return new JobSettings(
        pipeline, kafka, topic, out, spark, drain, null, null, false, false, DEFAULT_BATCH_RECORDS);
  }
}
