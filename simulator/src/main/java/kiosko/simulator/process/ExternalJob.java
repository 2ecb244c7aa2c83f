package kiosko.simulator.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Stopwatch;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import kiosko.core.failure.RunFailedException;
import org.jspecify.annotations.Nullable;

/**
 * A user's command, in a process group of its own. The group is killed when this process ends,
 * however it ends. All that it prints goes to one log.
 */
public final class ExternalJob implements AutoCloseable {
  /**
   * Java cannot make a process group, and macOS has no setsid, but bash's job control can. Each
   * line of input is a signal for the group, and the end of input kills it. The one line of output
   * is its leader's exit code.
   */
  private static final String SUPERVISOR =
      """
      set -m
      sh -c "$1" </dev/null >>"$2" 2>&1 &
      job=$!
      { while read -r signal; do kill -"$signal" -- -$job; done; kill -KILL -- -$job; } &
      set +m
      wait $job
      echo $?
      wait
      """;

  private static final Duration TIMEOUT = Duration.ofMinutes(2);
  private static final Duration KILL_TIMEOUT = Duration.ofSeconds(10);

  private final String command;
  private final @Nullable String killCommand;
  private final Map<String, String> environment;
  private final Path log;
  private final Set<ProcessHandle> descendants = new HashSet<>();
  private @Nullable Process supervisor;
  private @Nullable String exitCode;

  /**
   * With a {@code killCommand}, the job runs elsewhere, and {@code command} may end once it has
   * started it.
   */
  public ExternalJob(
      String command, @Nullable String killCommand, Map<String, String> environment, Path log) {
    this.command = command;
    this.killCommand = killCommand;
    this.environment = environment;
    this.log = log;
  }

  public void start() throws IOException {
    exitCode = null;
    supervisor =
        withEnvironment("bash", "-c", SUPERVISOR, "kiosko-job", command, log.toString())
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start();
  }

  /** {@code kill -9}; returns once all of it is dead. */
  public void kill() throws IOException {
    boolean killedElsewhere = runKillCommand();
    killGroup();
    if (!killedElsewhere) {
      throw new RunFailedException(
          "The --job-kill command failed, so the job may still be running. See %s.", log);
    }
  }

  /** SIGSTOP, and after a while SIGCONT. */
  public void pause(Runnable meanwhile) throws IOException {
    signal("STOP");
    meanwhile.run();
    signal("CONT");
  }

  /** Why it is not running, unless it is. */
  public Optional<String> failure() {
    Process running = requireNonNull(supervisor);
    // Noted while they can be found: some tools, such as timeout, give their child a group of its
    // own.
    running.descendants().forEach(descendants::add);
    descendants.removeIf(process -> !process.isAlive());
    try {
      if (exitCode == null && running.getInputStream().available() > 0) {
        exitCode = running.inputReader(UTF_8).readLine();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return exitCode == null || (killCommand != null && exitCode.equals("0"))
        ? Optional.empty()
        : Optional.of(ManagedProcess.exitedByItself("job", Integer.parseInt(exitCode), log));
  }

  /** Its kill command may fail now, as when the job has already gone. */
  @Override
  public void close() throws IOException {
    if (supervisor != null) {
      supervisor.descendants().forEach(descendants::add);
      boolean unused = runKillCommand();
      killGroup();
    }
  }

  private void killGroup() {
    ChildProcess.end(requireNonNull(supervisor), KILL_TIMEOUT);
    supervisor = null;
    descendants.forEach(ProcessHandle::destroyForcibly);
    // A restart must find their locks and ports free. One that nobody has reaped yet has no
    // command.
    Stopwatch dying = Stopwatch.createStarted();
    while (descendants.stream()
            .anyMatch(process -> process.isAlive() && process.info().command().isPresent())
        && dying.elapsed().compareTo(KILL_TIMEOUT) < 0) {
      LockSupport.parkNanos(Duration.ofMillis(10).toNanos());
    }
    descendants.clear();
  }

  private boolean runKillCommand() throws IOException {
    if (killCommand == null) {
      return true;
    }
    Process killer =
        withEnvironment("sh", "-c", killCommand)
            .redirectErrorStream(true)
            .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()))
            .start();
    ChildProcess.end(killer, TIMEOUT);
    return killer.exitValue() == 0;
  }

  private void signal(String name) throws IOException {
    OutputStream signals = requireNonNull(supervisor).getOutputStream();
    signals.write((name + "\n").getBytes(UTF_8));
    signals.flush();
  }

  private ProcessBuilder withEnvironment(String... words) {
    ProcessBuilder builder = new ProcessBuilder(words);
    builder.environment().putAll(environment);
    return builder;
  }
}
