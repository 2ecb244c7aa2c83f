package kiosko.audit.foreign;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;
import kiosko.schemas.kafka.Cluster;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.value.Field;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/** What someone else's job has written, as a careful reader sees it. */
public interface JobOutput extends AutoCloseable {
  /** Takes the rows of an output, one at a time. */
  interface Sink {
    /** The id's values as they are stored, not yet converted. */
    void row(@Nullable Object[] id);

    void unreadable(String problem);
  }

  /** The rows of one moment, fixed whatever is written later. */
  interface Rows {
    void read(Sink sink) throws IOException;
  }

  /**
   * The output at one moment.
   *
   * @param incomplete why rows that were written may be gone from it; null if none can be
   * @param notes what the user should know of how it was read
   */
  record Pinned(Rows rows, @Nullable String incomplete, List<String> notes) {}

  /**
   * A count that rises by the rows that have appeared. It takes milliseconds, so a kill can follow
   * a write closely.
   */
  long rowsSeen();

  /** Whether rows are written and wait to become visible. */
  default boolean isHeldBack() {
    return false;
  }

  Pinned pin();

  @Override
  default void close() {}

  static JobOutput open(
      OutputSpec spec, Pipeline pipeline, Cluster cluster, Supplier<SparkSession> spark) {
    List<Field> id = Ids.fieldsIn(spec, pipeline);
    return switch (spec.kind()) {
      case TOPIC -> new TopicOutput(cluster, spec.target(), new RecordIds(spec, pipeline, id));
      case DELTA -> new DeltaOutput(Path.of(spec.target()), id);
      case PARQUET -> new ParquetOutput(Path.of(spec.target()), id, spark);
    };
  }
}
