package kiosko.core.time;

import com.google.common.base.Stopwatch;
import com.google.common.base.Ticker;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.concurrent.locks.LockSupport;

/** The clocks, and all waiting on them. It is passed in, so that a test can set them. */
public interface Time extends InstantSource {
  Time SYSTEM =
      new Time() {
        @Override
        public Instant instant() {
          return Instant.now();
        }

        @Override
        public long nanos() {
          return System.nanoTime();
        }

        @Override
        public void sleep(Duration duration) {
          LockSupport.parkNanos(duration.toNanos());
        }

        @Override
        public Repeating repeat(String name, Duration interval, Runnable task) {
          StopSignal closed = new StopSignal();
          Background<?> runs =
              Background.run(
                  name,
                  () -> {
                    for (closed.pause(interval); !closed.isRaised(); closed.pause(interval)) {
                      task.run();
                    }
                  });
          return new Repeating() {
            @Override
            public void rethrow() {
              if (runs.isDone()) {
                runs.rethrow();
              }
            }

            @Override
            public void close() {
              closed.raise();
            }
          };
        }
      };

  /** A task that is run again and again. Closing it does not wait for a run that has begun. */
  interface Repeating extends AutoCloseable {
    /** Throws what the task has thrown, if anything. */
    void rethrow();

    @Override
    void close();
  }

  /** Unlike {@link #instant}, this never jumps. */
  long nanos();

  /** It may return early, so call it in a loop that checks a condition. */
  void sleep(Duration duration);

  /** Runs the task on a thread of its own after each interval, until it throws. */
  Repeating repeat(String name, Duration interval, Runnable task);

  /** A stopwatch on this clock, already started. */
  default Stopwatch stopwatch() {
    return Stopwatch.createStarted(
        new Ticker() {
          @Override
          public long read() {
            return nanos();
          }
        });
  }
}
