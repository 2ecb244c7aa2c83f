package kiosko.job;

import kiosko.core.time.StopSignal;
import kiosko.job.source.SourceSettings;
import kiosko.schemas.pipeline.PipelineFile;
import kiosko.schemas.registry.SchemaRegistry;
import kiosko.spark.session.SparkSettings;
import kiosko.tables.storage.OutFolder;
import org.jspecify.annotations.Nullable;

/**
 * What one run of the job is asked to do.
 *
 * @param drain once this is raised, the job reads what the topic then has, and ends
 * @param duplicateWindow null keeps the size that the tables have, or takes the default
 */
public record JobSettings(
    PipelineFile pipeline,
    SourceSettings source,
    OutFolder out,
    SparkSettings spark,
    StopSignal drain,
    @Nullable Long duplicateWindow,
    boolean retryRejected) {
  @Nullable SchemaRegistry registry() {
    return source.registry(pipeline.pipeline());
  }
}
