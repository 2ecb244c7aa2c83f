package kiosko.simulator.runner;

import com.google.common.collect.Sets;
import java.time.Duration;
import java.util.Set;
import java.util.function.BooleanSupplier;
import kiosko.simulator.process.ManagedProcess;

/** The faults in which two copies of the job run. Either may be fenced or refused, and exit. */
record SecondCopy(Workload workload, JobUnderTest<?> job) {
  /**
   * A copy that does nothing for this long, once started, is waiting for the other. Kafka Streams'
   * transactions time out sooner.
   */
  private static final Duration MIN_TAKEOVER = Duration.ofSeconds(20);

  private static final Duration IN_FLIGHT = Duration.ofMillis(300);
  private static final Duration SIDE_BY_SIDE = Duration.ofSeconds(2);

  /** {@code startTime} is how long the job took to begin its work. */
  Injection zombie(Moment moment, Duration startTime) {
    ManagedProcess zombie = job.process().first();
    zombie.freeze();
    workload.context.sleep(IN_FLIGHT);
    Set<String> ofZombie = workload.traffic.takeTransactionalIds();
    workload.deadCopies.emptyGroups();
    int copy = workload.proxy.nextCopy();
    ManagedProcess second = job.process().startSecond();
    // Rows that show before the second copy has read anything are the zombie's own.
    workload.context.await(
        maxTakeover(startTime), () -> !second.isRunning() || workload.traffic.hasFetched(copy));
    JobProgress frozen = job.progress();
    // The zombie's open transaction hides the second copy's rows, but not its commits.
    BooleanSupplier tookOver =
        () -> workload.traffic.hasCommitted(copy) || job.progress().isPast(frozen);
    if (workload.traffic.hasFetched(copy)) {
      workload.context.await(
          maxTakeover(startTime), () -> !second.isRunning() || tookOver.getAsBoolean());
    }
    Window window =
        tookOver.getAsBoolean()
            ? Window.ZOMBIE
            : second.isRunning() ? Window.PAUSED : Window.SECOND_COPY_REFUSED;
    Set<String> ofSecond = workload.traffic.takeTransactionalIds();

    zombie.wake();
    moment.close();
    runSideBySide(zombie, second);
    String what =
        switch (window) {
          case ZOMBIE ->
              zombie.isRunning() ? "woke after a takeover" : "woke after a takeover, and exited";
          case PAUSED -> "the second copy waited";
          default -> "the second copy exited";
        };
    return killOne(zombie, Sets.difference(ofZombie, ofSecond), what, window);
  }

  Injection rebalance(Duration startTime) {
    ManagedProcess first = job.process().first();
    Set<String> ofFirst = workload.traffic.takeTransactionalIds();
    int copy = workload.proxy.nextCopy();
    ManagedProcess second = job.process().startSecond();

    workload.context.await(
        maxTakeover(startTime),
        () -> hasEitherExited(first, second) || workload.traffic.hasCommitted(copy));
    runSideBySide(first, second);
    Set<String> ofSecond = Sets.difference(workload.traffic.takeTransactionalIds(), ofFirst);
    return hasEitherExited(first, second)
        ? killOne(second, ofSecond, "one copy exited", Window.SECOND_COPY_REFUSED)
        : killOne(second, ofSecond, "a second copy came and went", Window.SECOND_COPY);
  }

  private void runSideBySide(ManagedProcess one, ManagedProcess other) {
    JobProgress before = job.progress();
    workload.context.await(
        MIN_TAKEOVER, () -> hasEitherExited(one, other) || job.progress().isPast(before));
    workload.context.await(SIDE_BY_SIDE, () -> hasEitherExited(one, other));
  }

  private static boolean hasEitherExited(ManagedProcess one, ManagedProcess other) {
    return !one.isRunning() || !other.isRunning();
  }

  private Injection killOne(
      ManagedProcess chosen, Set<String> itsTransactionalIds, String what, Window window) {
    if (job.process().killOneOfTwo(chosen)) {
      workload.deadCopies.abortTransactions(itsTransactionalIds);
    }
    workload.context.sleep(IN_FLIGHT);
    workload.deadCopies.emptyGroups();
    return Injection.untilJobAdvances(job, what, window);
  }

  private static Duration maxTakeover(Duration startTime) {
    return MIN_TAKEOVER.plus(startTime.multipliedBy(2));
  }
}
