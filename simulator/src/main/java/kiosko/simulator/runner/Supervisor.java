package kiosko.simulator.runner;

import static kiosko.core.failure.Setting.JOB_KILL;
import static kiosko.core.text.Text.format;

import com.google.common.base.Stopwatch;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.time.Duration;
import java.util.Optional;

/** Kills the job and starts it again, as its operator or its orchestrator would. */
final class Supervisor {
  private static final int MAX_EXITS_PER_FAULT = 3;
  private static final Duration MAX_TIME_TO_DIE = Duration.ofSeconds(15);

  /** Long enough for the writes that were in flight to show. */
  private static final Duration SILENCE = Duration.ofMillis(300);

  private static final Duration SILENCE_ELSEWHERE = Duration.ofSeconds(2);

  private final Workload workload;
  private final JobUnderTest<?> job;
  private int excusedExits;
  private Optional<String> failedRestart = Optional.empty();

  Supervisor(Workload workload, JobUnderTest<?> job) {
    this.workload = workload;
    this.job = job;
  }

  /** Until its next kill, a job that exits is started again if this fault excuses that. */
  void expect(Fault fault) {
    excusedExits =
        job.mayExitAt(fault) ? MAX_EXITS_PER_FAULT : fault.restartsJob() ? 0 : excusedExits;
  }

  /** Present if the job has exited by itself, with no excuse. */
  Optional<String> failure() {
    if (failedRestart.isPresent()) {
      return failedRestart;
    }
    Optional<String> failure = job.process().failure();
    if (failure.isEmpty() || excusedExits == 0) {
      return failure;
    }
    excusedExits--;
    workload.context.progress().accept("The job has exited, and is started again.");
    try {
      kill(Moment.ANY);
      job.start();
    } catch (RunHalted halted) {
      // The final check asks too, and must still give its verdict.
      failedRestart = Optional.ofNullable(halted.getMessage());
    }
    return failedRestart;
  }

  /** Returns once it is dead, with how it was killed, for the timeline. */
  @CanIgnoreReturnValue
  String kill(Moment moment) {
    boolean runsElsewhere = job.process().runsElsewhere();
    job.process().first().kill();
    moment.drop();
    awaitNoConnection(runsElsewhere ? SILENCE_ELSEWHERE : SILENCE);
    moment.close();

    workload.deadCopies.emptyGroups();
    workload.deadCopies.abortTransactions(workload.traffic.takeTransactionalIds());
    return runsElsewhere ? JOB_KILL.toString() : "kill -9";
  }

  private void awaitNoConnection(Duration length) {
    Stopwatch silence = workload.context.time().stopwatch();
    boolean isDead =
        workload.context.await(
            MAX_TIME_TO_DIE,
            () -> {
              if (workload.proxy.hasConnections()) {
                silence.reset().start();
              }
              return silence.elapsed().compareTo(length) >= 0;
            });
    if (!isDead) {
      throw new RunHalted(
          format(
              "The job was still connected to Kafka after the kill. If it runs elsewhere, stop it, and give a %s that reaches it.",
              JOB_KILL));
    }
  }
}
