package kiosko.simulator.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import kiosko.core.failure.Setting;
import kiosko.core.time.Time;
import org.apache.commons.io.function.Uncheck;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ManagedProcessTest {
  @TempDir Path folder;

  @Test
  void aFreezeAndAKillTakeTheWholeGroupAndWhatLeftIt() throws Exception {
    assumeTrue(
        new ProcessBuilder("sh", "-c", "command -v ps").start().waitFor() == 0,
        "ps is not installed");
    try (ManagedProcess job =
        job(
            "sleep 600 & echo $!; bash -c 'set -m; sleep 600 & echo $!; wait' & echo $$; wait",
            null)) {
      job.start();
      await().until(() -> printed().size() == 3);
      List<ProcessHandle> all =
          printed().stream().map(id -> ProcessHandle.of(Long.parseLong(id)).orElseThrow()).toList();
      await()
          .until(
              () -> {
                job.freeze();
                return all.stream().allMatch(ManagedProcessTest::isStopped);
              });
      assertThat(job.failure(false)).isEmpty();
      job.wake();
      await().until(() -> all.stream().noneMatch(ManagedProcessTest::isStopped));

      job.kill();

      assertThat(all).allMatch(process -> process.info().command().isEmpty());
    }
  }

  @Test
  void aJobThatEndsIsReportedWithItsLastWords() throws IOException {
    try (ManagedProcess job = job("echo \"no $KIOSKO_TOPIC\" >&2; exit 3", null)) {
      job.start();

      assertThat(await().until(() -> job.failure(true), Optional::isPresent).orElseThrow())
          .contains("exited by itself with code 3", "no orders");
    }
  }

  @Test
  void aJobThatRunsElsewhereMayReturnAndIsKilledByItsOwnCommand() throws IOException {
    try (ManagedProcess job = job("echo started", "echo \"killed $KIOSKO_TOPIC\"")) {
      job.start();
      await()
          .during(Duration.ofMillis(500))
          .until(() -> printed().size() == 1 && job.failure(true).isEmpty());
      job.kill();
      assertThat(printed()).containsExactly("started", "killed orders");
    }
    try (ManagedProcess job = job("true", "exit 1")) {
      job.start();
      assertThatThrownBy(job::kill).hasMessageContaining(Setting.JOB_KILL + " command failed");
    }
  }

  @Test
  void aStoppedProcessMayFinishItsWork() throws IOException {
    try (ManagedProcess job =
        job("trap 'sleep 0.2; echo committed; exit' TERM; echo started; sleep 600 & wait", null)) {
      job.start();
      await().until(() -> printed().size() == 1);

      job.stop();

      assertThat(job.isRunning()).isFalse();
      assertThat(printed()).containsExactly("started", "committed");
    }
  }

  private static boolean isStopped(ProcessHandle process) {
    Process ps =
        Uncheck.get(
            () ->
                new ProcessBuilder("ps", "-o", "stat=", "-p", Long.toString(process.pid()))
                    .start());
    return Uncheck.get(ps.inputReader(UTF_8)::readLine).strip().startsWith("T");
  }

  private ManagedProcess job(String command, String kill) {
    return new ManagedProcess(
        "job",
        List.of("sh", "-c", command),
        kill,
        Map.of("KIOSKO_TOPIC", "orders"),
        folder.resolve("log"),
        Time.SYSTEM);
  }

  private List<String> printed() throws IOException {
    return Files.exists(folder.resolve("log"))
        ? Files.readAllLines(folder.resolve("log"))
        : List.of();
  }
}
