package kiosko.producer.send;

import java.time.Instant;
import java.util.List;
import kiosko.core.kafka.Offsets;
import kiosko.producer.generate.RecordEmitter;
import org.jspecify.annotations.Nullable;

/** A repeatable sequence of orders that can be resumed at a stored position. */
public interface RecordSource extends AutoCloseable {
  /** Names the run to begin or continue. Throws if this source conflicts with an earlier run. */
  String chooseRun(List<Position> earlier, boolean append);

  long size();

  /** Goes to the position, or to the start if there is none. */
  void resume(@Nullable Position position, Instant now);

  void emitNext(RecordEmitter emitter);

  /** The position after all that has been emitted. */
  Position position(Position.Claim claim, Offsets ends);

  /** Only its first orders. */
  default RecordSource upTo(long orders) {
    return new ForwardingSource(this) {
      @Override
      public long size() {
        return Math.min(orders, super.size());
      }
    };
  }

  @Override
  default void close() {}
}
