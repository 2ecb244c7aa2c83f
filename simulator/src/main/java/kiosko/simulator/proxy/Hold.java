package kiosko.simulator.proxy;

import com.google.common.base.Stopwatch;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import kiosko.core.time.Time;

/**
 * Keeps back the requests, or the replies, that match, with all that follows on their connections.
 * Closing it lets them through.
 */
public final class Hold implements AutoCloseable {
  private final Predicate<Request> matches;
  private final Stopwatch held;
  private final CompletableFuture<Boolean> passes = new CompletableFuture<>();

  Hold(Predicate<Request> matches, Time time) {
    this.matches = matches;
    this.held = time.stopwatch().reset();
  }

  public synchronized boolean isHolding() {
    return held.isRunning();
  }

  /** Since the first was kept back; zero until then. */
  public synchronized Duration heldFor() {
    return held.elapsed();
  }

  /** Cuts the connections that it holds, so that what it has kept back never arrives. */
  public void drop() {
    passes.complete(false);
  }

  @Override
  public void close() {
    passes.complete(true);
  }

  boolean isOver() {
    return passes.isDone();
  }

  /** Blocks while it keeps this one back. False if it was dropped. */
  boolean letsThrough(Request request) {
    if (isOver() || !matches.test(request)) {
      return true;
    }
    synchronized (this) {
      if (!held.isRunning()) {
        held.start();
      }
    }
    return passes.join();
  }
}
