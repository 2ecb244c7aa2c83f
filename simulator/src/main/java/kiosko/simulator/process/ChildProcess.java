package kiosko.simulator.process;

import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jline.utils.Signals;

/**
 * Ties a child's life to its parent's. However the parent dies, the child's standard input then
 * ends.
 */
public final class ChildProcess {
  private static final String PROPERTY = "kiosko.child";

  /** The JVM option that makes {@link #whenParentEnds} take effect. */
  public static final String OPTION = "-D" + PROPERTY + "=true";

  private ChildProcess() {}

  /** In a child: runs the action once the parent has closed its end, or died. */
  public static void whenParentEnds(Runnable action) {
    if (!Boolean.getBoolean(PROPERTY)) {
      return;
    }
    // Ctrl-C reaches the whole process group; the parent decides in what order things stop.
    Signals.register("INT", () -> {});
    Thread watcher =
        new Thread(
            () -> {
              try {
                System.in.transferTo(OutputStream.nullOutputStream());
              } catch (IOException pipeIsGoneToo) {
                // The same thing.
              }
              action.run();
            },
            "parent-watcher");
    watcher.setDaemon(true);
    watcher.start();
  }

  /** In the parent: asks the child to end, and kills it if it does not in time. */
  public static void end(Process child, Duration patience) {
    try {
      child.getOutputStream().close();
      if (!child.waitFor(patience.toMillis(), TimeUnit.MILLISECONDS)) {
        kill(child);
      }
    } catch (IOException e) {
      kill(child);
    } catch (InterruptedException e) {
      kill(child);
      Thread.currentThread().interrupt();
    }
  }

  /** {@code kill -9}; returns once it is dead. */
  public static void kill(Process child) {
    child.destroyForcibly().onExit().join();
  }
}
