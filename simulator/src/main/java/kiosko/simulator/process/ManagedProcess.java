package kiosko.simulator.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static kiosko.core.failure.Setting.JOB_KILL;
import static kiosko.core.text.Text.format;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Lists;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import kiosko.core.failure.Causes;
import kiosko.core.failure.RunFailedException;
import kiosko.core.time.Time;
import org.apache.commons.io.function.Uncheck;
import org.apache.commons.io.input.ReversedLinesFileReader;
import org.jspecify.annotations.Nullable;

/**
 * A command that a simulation starts, kills and starts again. It runs in a process group of its
 * own, which is killed when this process ends, however it ends. All that it prints goes to one log.
 */
public final class ManagedProcess implements AutoCloseable {
  /**
   * Java cannot make a process group, and macOS has no setsid, but bash's job control can. Each
   * line of input is a signal for the group and the descendants, or "descendants" and their ids,
   * youngest first. The end of input kills them all, also by the kill command unless the line
   * "killed" says that that has run. The one line of output is the command's exit code. Ctrl-C is
   * ignored, so that Kiosko decides the order of stopping.
   */
  private static final String SUPERVISOR =
      """
      set -m
      "${@:3}" </dev/null >>"$1" 2>&1 &
      job=$!
      trap '' INT
      {
        descendants=
        while read -r word ids; do
          case $word in
            killed) set -- "$1" "" ;;
            descendants) descendants=$ids ;;
            CONT) kill -CONT -- $descendants -$job ;;
            *) kill -"$word" -- -$job $descendants ;;
          esac
        done
        kill -KILL -- -$job $descendants
        sh -c "$2" >>"$1" 2>&1
      } &
      set +m
      wait $job
      echo $?
      wait
      """;

  private static final Duration DESCENDANT_SCAN_INTERVAL = Duration.ofMillis(250);
  private static final Duration STOP_TIMEOUT = Duration.ofSeconds(30);
  private static final Duration KILL_TIMEOUT = Duration.ofSeconds(10);
  private static final Duration KILL_COMMAND_TIMEOUT = Duration.ofMinutes(2);

  private final String name;
  private final List<String> command;
  private final @Nullable String killCommand;
  private final Map<String, String> environment;
  private final Path log;
  private final Time time;
  private final Set<ProcessHandle> descendants = new LinkedHashSet<>();
  private Time.@Nullable Repeating watch;
  private @Nullable Process supervisor;
  private @Nullable Integer exitCode;

  public ManagedProcess(String name, List<String> command, Path log, Time time) {
    this(name, command, null, Map.of(), log, time);
  }

  /** {@code killCommand} is a shell command that kills what {@code command} starts elsewhere. */
  public ManagedProcess(
      String name,
      List<String> command,
      @Nullable String killCommand,
      Map<String, String> environment,
      Path log,
      Time time) {
    this.name = name;
    this.command = command;
    this.killCommand = killCommand;
    this.environment = environment;
    this.log = log;
    this.time = time;
  }

  public void start() {
    ProcessBuilder builder =
        new ProcessBuilder(
            "bash",
            "-c",
            SUPERVISOR,
            "kiosko-" + name,
            log.toString(),
            Objects.toString(killCommand, ""));
    builder.command().addAll(command);
    exitCode = null;
    Process started = launch(builder.redirectError(ProcessBuilder.Redirect.DISCARD));
    supervisor = started;
    watch = time.repeat("descendants", DESCENDANT_SCAN_INTERVAL, () -> noteDescendants(started));
  }

  /** {@code kill -9}; returns once the whole group is dead. */
  public void kill() {
    if (!killAll()) {
      throw new RunFailedException(
          "The %s command failed, so the job may still be running. See %s.", JOB_KILL, log);
    }
  }

  public void freeze() {
    signal("STOP");
  }

  public void wake() {
    signal("CONT");
  }

  /** SIGTERM, so that it can commit its work; it is killed if it does not exit in time. */
  public void stop() {
    if (isRunning()) {
      signal("TERM");
      waitWhile(this::isRunning, STOP_TIMEOUT);
    }
    close();
  }

  public boolean isRunning() {
    Process running = supervisor;
    if (running != null
        && exitCode == null
        && Uncheck.get(running.getInputStream()::available) > 0) {
      exitCode = Integer.valueOf(Uncheck.get(running.inputReader(UTF_8)::readLine));
    }
    return running != null && exitCode == null && running.isAlive();
  }

  /** Present if it has exited by itself. With {@code mayFinish}, exit code 0 is no failure. */
  public Optional<String> failure(boolean mayFinish) {
    if (isRunning() || exitCode == null || (mayFinish && exitCode == 0)) {
      return Optional.empty();
    }
    List<String> last = logTail(1);
    String words =
        last.isEmpty()
            ? "It printed nothing."
            : format("Its last words, in %s: %s", log, last.get(0));
    return Optional.of(format("The %s exited by itself with code %d. %s", name, exitCode, words));
  }

  /** The log's last lines that are not blank, oldest first. */
  public List<String> logTail(int lines) {
    try (ReversedLinesFileReader reader =
        ReversedLinesFileReader.builder().setPath(log).setCharset(UTF_8).get()) {
      return Lists.reverse(
          Stream.generate(() -> Uncheck.get(reader::readLine))
              .takeWhile(Objects::nonNull)
              .filter(line -> !line.isBlank())
              .limit(lines)
              .toList());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Kills it. The kill command may fail now, as when the job has already gone. */
  @Override
  public void close() {
    if (supervisor != null) {
      boolean unused = killAll();
    }
  }

  /**
   * Some tools, such as timeout, put their child in a group of its own. So the supervisor is told
   * of each descendant, and of the group that it may lead.
   */
  private synchronized void noteDescendants(Process of) {
    boolean hasNew = descendants.addAll(of.children().flatMap(ProcessHandle::descendants).toList());
    if (descendants.removeIf(process -> !process.isAlive()) || hasNew) {
      tell(
          of,

          // A parent that wakes before its child would take that for finished.
          Lists.reverse(List.copyOf(descendants)).stream()
              .map(process -> process.pid() + " -" + process.pid())
              .collect(joining(" ", "descendants ", "")));
    }
  }

  /** False if the kill command failed. */
  private boolean killAll() {
    boolean succeeded = killCommand == null || run(killCommand);
    // Looking for descendants takes too long for an aimed kill, unless the job stands still.
    freeze();
    requireNonNull(watch).close();
    noteDescendants(requireNonNull(supervisor));
    signal("killed");
    ChildProcess.end(requireNonNull(supervisor), KILL_TIMEOUT);
    supervisor = null;
    awaitEndOfDescendants();
    return succeeded;
  }

  /**
   * A restart must find their locks and ports free. A zombie is still alive, but has no command.
   */
  private synchronized void awaitEndOfDescendants() {
    waitWhile(
        () -> descendants.stream().anyMatch(it -> it.isAlive() && it.info().command().isPresent()),
        KILL_TIMEOUT);
    descendants.clear();
  }

  /** Runs a shell command in its environment, and with its log. False if that fails. */
  public boolean run(String script) {
    Process killer =
        launch(
            new ProcessBuilder("sh", "-c", script)
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile())));
    ChildProcess.end(killer, KILL_COMMAND_TIMEOUT);
    return killer.exitValue() == 0;
  }

  private void signal(String signal) {
    tell(requireNonNull(supervisor), signal);
  }

  private static void tell(Process supervisor, String line) {
    OutputStream input = supervisor.getOutputStream();
    Uncheck.run(() -> input.write((line + "\n").getBytes(UTF_8)));
    Uncheck.run(input::flush);
  }

  private Process launch(ProcessBuilder builder) {
    builder.environment().putAll(environment);
    try {
      return builder.start();
    } catch (IOException e) {
      throw new RunFailedException(e, "Cannot start the %s: %s.", name, Causes.reason(e));
    }
  }

  private void waitWhile(BooleanSupplier condition, Duration timeout) {
    Stopwatch waited = time.stopwatch();
    while (condition.getAsBoolean() && waited.elapsed().compareTo(timeout) < 0) {
      time.sleep(Duration.ofMillis(10));
    }
  }
}
