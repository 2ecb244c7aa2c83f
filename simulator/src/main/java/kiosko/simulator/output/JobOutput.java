package kiosko.simulator.output;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import kiosko.core.kafka.TopicAdmin;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.value.Field;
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
    Rows NONE = sink -> List.of();

    /** Returns what may be in the output beyond them. */
    List<BlindSpot> read(Sink sink) throws IOException;
  }

  /**
   * The output at one moment.
   *
   * @param heldBack whether an open transaction hides rows that were written before the audit began
   * @param notes what the user should know of how it was read
   */
  record Pinned(Rows rows, boolean heldBack, List<String> notes) {}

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

  static JobOutput open(OutputSpec spec, Pipeline pipeline, TopicAdmin admin) {
    List<Field> id = IdFormat.fieldsIn(spec, pipeline);
    return switch (spec.kind()) {
      case TOPIC ->
          new TopicOutput(
              admin, spec.target(), new RecordIds(spec, pipeline, id, admin.connection()));
      case DELTA -> new DeltaOutput(Path.of(spec.target()), id);
      case PARQUET -> new ParquetOutput(Path.of(spec.target()), id);
    };
  }
}
