package kiosko.producer.send;

import java.time.Instant;
import java.util.List;
import kiosko.core.kafka.Offsets;
import kiosko.producer.generate.RecordEmitter;
import org.jspecify.annotations.Nullable;

/** A repeatable sequence of orders that can be resumed at a stored position. */
public interface RecordSource extends AutoCloseable {
  /**
   * Names the run that this source begins or continues. Throws if it conflicts with an earlier one.
   */
  String chooseRun(List<Position> earlier, boolean append);

  long size();

  /** Goes to the position, or to the start if there is none. */
  void resume(@Nullable Position position, Instant now);

  void emitNext(RecordEmitter emitter);

  /** The position after all that has been emitted. */
  Position position(Position.Claim claim, Offsets ends);

  @Override
  default void close() {}
}
