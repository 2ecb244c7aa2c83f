package kiosko.simulator.process;

import com.google.common.collect.ImmutableList;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import kiosko.core.text.Names;
import kiosko.core.time.Background;
import org.jline.utils.Signals;

/**
 * Starts and ends child JVMs. A child learns that its parent has died, however it died, from the
 * end of its standard input.
 */
public final class ChildProcess {

  private ChildProcess() {}

  /** The command that runs a main class in a new JVM, on this one's class path. */
  public static List<String> javaCommand(
      List<String> options, Path log, Class<?> main, String... arguments) {
    return javaCommand(Names.append(options, "-Dkiosko.log=" + log), main, arguments);
  }

  public static List<String> javaCommand(List<String> options, Class<?> main, String... arguments) {
    return ImmutableList.<String>builder()
        .add(Path.of(System.getProperty("java.home"), "bin", "java").toString())
        .addAll(options)
        .add("-cp", System.getProperty("java.class.path"), main.getName())
        .add(arguments)
        .build();
  }

  /** In a child: runs the action once the parent has closed its end, or died. */
  public static void whenParentEnds(Runnable action) {
    // Ctrl-C reaches the whole process group; the parent decides in what order things stop.
    Signals.register("INT", () -> {});
    Background.run(
        "parent-watcher",
        () -> {
          try {
            System.in.transferTo(OutputStream.nullOutputStream());
          } catch (IOException brokenPipe) {
            // That also means that the parent has ended.
          }
          action.run();
        });
  }

  /** In the parent: asks the child to end, and kills it if it does not in time. */
  public static void end(Process child, Duration timeout) {
    try {
      child.getOutputStream().close();
      if (!child.waitFor(timeout.toMillis(), TimeUnit.MILLISECONDS)) {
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
