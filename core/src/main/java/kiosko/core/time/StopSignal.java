package kiosko.core.time;

import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** A request to finish the work in flight and return. Any thread may raise it. */
public final class StopSignal {
  private final CountDownLatch raised = new CountDownLatch(1);

  public static StopSignal raisedIf(boolean condition) {
    StopSignal signal = new StopSignal();
    if (condition) {
      signal.raise();
    }
    return signal;
  }

  public void raise() {
    raised.countDown();
  }

  public boolean isRaised() {
    return raised.getCount() == 0;
  }

  /** Sleeps for a while, but no longer than until it is raised. */
  public void pause(Duration duration) {
    try {
      boolean unused = raised.await(duration.toNanos(), TimeUnit.NANOSECONDS);
    } catch (InterruptedException e) {
      raise();
      Thread.currentThread().interrupt();
    }
  }
}
