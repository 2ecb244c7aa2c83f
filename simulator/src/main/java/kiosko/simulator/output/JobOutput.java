package kiosko.simulator.output;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import kiosko.core.kafka.TopicAdmin;
import kiosko.core.memory.RowBytes;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.value.Field;
import org.jspecify.annotations.Nullable;

/** The rows that an external job has committed to a topic, a table, a folder or a database. */
public interface JobOutput extends AutoCloseable {
  /**
   * One row, of about that many bytes.
   *
   * @param values gives them as stored, on any thread, or throws {@code BadValueException}
   */
  record Row(int bytes, Supplier<@Nullable Object[]> values) {
    static Row of(@Nullable Object[] values) {
      return new Row(RowBytes.of(values), () -> values);
    }
  }

  /** The rows of one moment, fixed whatever is written later. */
  interface Rows {
    Rows NONE =
        new Rows() {
          @Override
          public Set<String> fieldNames() {
            return Set.of();
          }

          @Override
          public List<BlindSpot> read(List<Field> fields, Consumer<Row> sink) {
            return List.of();
          }
        };

    /** Ends what keeps them fixed. */
    default void release() {}

    /** In their normal form. Empty if there is no row to tell by. */
    Set<String> fieldNames() throws IOException;

    /** Returns the parts of the output that could not be read. */
    List<BlindSpot> read(List<Field> fields, Consumer<Row> sink) throws IOException;
  }

  /**
   * The output at one moment.
   *
   * @param heldBack whether an open transaction hides rows that were written before the audit began
   * @param notes what the user should know of how it was read
   */
  record Pinned(Rows rows, boolean heldBack, List<String> notes) {}

  /** A running count of rows. It takes milliseconds, so that a kill can closely follow a write. */
  long rowsSeen();

  /** Whether an open transaction hides rows that have been written. */
  default boolean isHeldBack() {
    return false;
  }

  /**
   * Keeps the job's writes waiting until the result is run. Empty if this output cannot do that.
   */
  default Optional<Runnable> holdWrites() {
    return Optional.empty();
  }

  Pinned pin();

  @Override
  default void close() {}

  /** {@code key} are the fields that every row must have. */
  static JobOutput open(OutputSpec spec, Pipeline pipeline, List<Field> key, TopicAdmin admin) {
    return switch (spec.kind()) {
      case TOPIC ->
          new TopicOutput(
              admin, spec.target(), new RecordFields(spec, pipeline, key, admin.connection()));
      case DELTA -> new DeltaOutput(Path.of(spec.target()));
      case PARQUET -> new ParquetOutput(Path.of(spec.target()));
      case JDBC -> new JdbcOutput(spec);
    };
  }
}
