package kiosko.simulator.runner;

import java.util.List;
import kiosko.simulator.proxy.Hold;
import org.jspecify.annotations.Nullable;

/**
 * A job that is held at the point where a fault is to hit it. Closing this, once or more, lets it
 * go on.
 *
 * @param window null if the job was not seen to be in one
 * @param unlock lets writes to its output through again
 */
public record Moment(@Nullable Window window, List<Hold> holds, Runnable unlock)
    implements AutoCloseable {
  public static final Moment ANY = new Moment(null, List.of(), () -> {});

  /** What the job had sent, or had yet to hear, dies with it. */
  void drop() {
    holds.forEach(Hold::drop);
  }

  @Override
  public void close() {
    holds.forEach(Hold::close);
    unlock.run();
  }
}
