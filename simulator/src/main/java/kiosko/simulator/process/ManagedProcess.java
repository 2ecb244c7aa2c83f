package kiosko.simulator.process;

import static java.util.Objects.requireNonNull;
import static kiosko.core.text.Text.format;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import kiosko.core.failure.Causes;
import kiosko.core.failure.RunFailedException;
import org.jspecify.annotations.Nullable;

/**
 * A command that a simulation starts, kills and starts again. All that it prints goes to one log.
 */
public final class ManagedProcess implements AutoCloseable {
  private static final Duration TIMEOUT = Duration.ofSeconds(30);

  private final String name;
  private final ProcessBuilder builder;
  private final Path log;
  private @Nullable Process process;

  public ManagedProcess(String name, List<String> command, Path log) {
    this.name = name;
    this.log = log;
    this.builder =
        new ProcessBuilder(command)
            .redirectErrorStream(true)
            .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()));
    builder
        .environment()
        .merge("KIOSKO_JAVA_OPTS", ChildProcess.OPTION, (given, own) -> given + " " + own);
  }

  public void start() {
    try {
      process = builder.start();
    } catch (IOException e) {
      throw new RunFailedException(e, "Cannot start the %s: %s.", name, Causes.reason(e));
    }
  }

  public void kill() {
    ChildProcess.kill(running());
  }

  /** SIGSTOP, and after a while SIGCONT. */
  public void pause(Runnable meanwhile) {
    signal("STOP");
    try {
      meanwhile.run();
    } finally {
      signal("CONT");
    }
  }

  public boolean isAlive() {
    return process != null && process.isAlive();
  }

  /** Why it is not running, unless it is or ended well. */
  public Optional<String> failure(boolean mayFinish) {
    if (isAlive() || (mayFinish && running().exitValue() == 0)) {
      return Optional.empty();
    }
    return Optional.of(exitedByItself(name, running().exitValue(), log));
  }

  static String exitedByItself(String name, int code, Path log) {
    List<String> last = LogTail.of(log, 1);
    return format(
        "The %s exited by itself with code %d. %s",
        name,
        code,
        last.isEmpty()
            ? "It printed nothing."
            : format("Its last words, in %s: %s", log, last.get(0)));
  }

  @Override
  public void close() {
    if (process != null) {
      ChildProcess.end(process, TIMEOUT);
    }
  }

  private Process running() {
    return requireNonNull(process);
  }

  private void signal(String signal) {
    try {
      new ProcessBuilder("sh", "-c", "kill -" + signal + " " + running().pid())
          .start()
          .onExit()
          .join();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
