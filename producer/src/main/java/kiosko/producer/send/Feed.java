package kiosko.producer.send;

import java.time.Instant;
import java.util.List;
import kiosko.schemas.kafka.Offsets;
import org.jspecify.annotations.Nullable;

/** A repeatable sequence of orders that can be taken up again at a stored position. */
public interface Feed extends AutoCloseable {
  /** Names the run that this feed begins or continues, or refuses to follow the earlier ones. */
  String chooseRun(List<Position> earlier, boolean append);

  long size();

  /** Goes to the position, or to the start if there is none. */
  void resume(@Nullable Position position, Instant now);

  void emitNext(Outbox outbox);

  /** The position after all that has been emitted. */
  Position position(Position.Claim claim, Offsets ends);

  @Override
  default void close() {}
}
