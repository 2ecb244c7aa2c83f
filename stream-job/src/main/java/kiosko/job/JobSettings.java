package kiosko.job;

import java.nio.file.Path;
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
 * @param duplicateWindow null keeps the size that the tables have, which by default is unlimited
 * @param indexCopies where this machine keeps a copy of the index, if the tables are elsewhere
 */
public record JobSettings(
    PipelineFile pipeline,
    SourceSettings source,
    OutFolder out,
    SparkSettings spark,
    StopSignal drain,
    @Nullable Long duplicateWindow,
    boolean retryRejected,
    Path indexCopies) {
  @Nullable SchemaRegistry registry() {
    return source.registry(pipeline.pipeline());
  }
}
