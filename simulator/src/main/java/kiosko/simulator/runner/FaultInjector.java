package kiosko.simulator.runner;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.format;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import kiosko.producer.generate.CatalogFiles;
import kiosko.simulator.proxy.Hold;
import kiosko.simulator.proxy.Request.Kind;
import org.jspecify.annotations.Nullable;

/**
 * What each fault does, to any job, and what counts as recovery from it. A new fault is a constant
 * of {@link Fault} and a case here.
 */
record FaultInjector(Workload workload, JobUnderTest<?> job, Supervisor supervisor) {
  private static final Duration MAX_WAIT_FOR_A_REQUEST = Duration.ofSeconds(45);

  /**
   * Null if the fault needs orders in flight, and the producer has finished. {@code startTime} is
   * how long the job took to begin its work.
   */
  @Nullable Injection inject(PlannedFault planned, Moment moment, Duration startTime)
      throws IOException {
    Injection injection =
        switch (planned.fault()) {
          case KILL_JOB ->
              restartJob(supervisor.kill(moment) + when(moment.window()), moment.window());
          case LOSE_CHECKPOINT ->
              restartJob(
                  supervisor.kill(moment) + ", " + job.loseState(planned.variant()),
                  Window.STATE_LOST);
          case PAUSE_JOB -> pauseJob(planned.pause());
          case KILL_PRODUCER -> killProducer();
          case KILL_BROKER -> killBroker(planned);
          case ADD_PARTITIONS -> addPartitions(1 + (int) (4 * planned.variant()));
          case CHANGE_DIMENSIONS -> changeStores();
          case CUT_NETWORK -> cutNetwork(planned.pause());
          case SLOW_NETWORK -> slowNetwork(planned.pause());
          case LOSE_REPLY -> loseReply();
          case ZOMBIE -> new SecondCopy(workload, job).zombie(moment, startTime);
          case REBALANCE -> new SecondCopy(workload, job).rebalance(startTime);
        };
    // If only a job's output can be seen, its next write is the only sign of recovery.
    return injection != null && !planned.fault().restartsJob() && job.progress().consumed() == null
        ? Injection.untilJobAdvances(job, injection.what(), injection.window())
        : injection;
  }

  private static String when(@Nullable Window window) {
    return window == null ? "" : window.description().replaceFirst("^killed", "");
  }

  private Injection restartJob(String what, @Nullable Window window) {
    JobProgress before = job.progress();
    int copy = workload.proxy.nextCopy();
    job.start();
    // Rows that show before it has read anything were in flight at the kill.
    return new Injection(
        what, window, now -> workload.traffic.hasFetched(copy) && now.isPast(before));
  }

  private Injection pauseJob(Duration length) {
    job.process().first().freeze();
    workload.context.sleep(length);
    Injection injection =
        Injection.untilJobAdvances(job, "frozen for " + seconds(length), Window.PAUSED);
    job.process().first().wake();
    return injection;
  }

  private @Nullable Injection killProducer() {
    if (!workload.killAndRestartProducer()) {
      return null;
    }
    // The dead one's last commit may show only now, and is no sign of recovery.
    Optional<String> dead = workload.lastCommitter();
    return new Injection(
        "kill -9", null, now -> !workload.lastCommitter().equals(dead) || !workload.isSending());
  }

  private @Nullable Injection killBroker(PlannedFault planned) {
    if (!workload.isSending()) {
      return null;
    }
    Duration outage = requireNonNullElse(workload.scenario.outage(), planned.pause());
    workload.broker.kill();
    workload.context.stop().pause(outage);
    workload.broker.start();
    JobProgress before = job.progress();
    return new Injection(
        "kill -9, away for " + seconds(outage),
        Window.BROKER_KILLED,
        producerPasses(workload.ordersSent()).and(now -> now.isPast(before)));
  }

  private Injection cutNetwork(Duration length) {
    workload.proxy.cut();
    workload.context.sleep(length);
    workload.proxy.restore();
    return Injection.untilJobAdvances(job, "cut for " + seconds(length), Window.NETWORK_CUT);
  }

  private Injection slowNetwork(Duration length) {
    Duration delay = length.dividedBy(4);
    workload.proxy.slow(delay);
    workload.context.sleep(length.multipliedBy(2));
    workload.proxy.restore();
    return Injection.untilJobAdvances(
        job, format("%d ms more for each request", delay.toMillis()), Window.NETWORK_SLOW);
  }

  /** To a write if the job writes to Kafka, since sending that again can double it. */
  private Injection loseReply() {
    if (workload.traffic.has(Kind.WRITE) && loseReplyTo(Kind.WRITE)) {
      boolean both =
          workload.traffic.has(Kind.TRANSACTION_COMMIT) && loseReplyTo(Kind.TRANSACTION_COMMIT);
      return Injection.untilJobAdvances(
          job, both ? "to a write, and to a commit" : "to a write", Window.WRITE_REPLY_LOST);
    }
    boolean toCommit =
        !workload.traffic.groups().isEmpty()
            && workload.traffic.has(Kind.OFFSET_COMMIT)
            && loseReplyTo(Kind.OFFSET_COMMIT);
    return toCommit || loseReplyTo(Kind.FETCH)
        ? Injection.untilJobAdvances(job, toCommit ? "to a commit" : "to a read", Window.REPLY_LOST)
        : Injection.untilJobAdvances(job, "the job sent no request", null);
  }

  private boolean loseReplyTo(Kind kind) {
    try (Hold reply = workload.proxy.holdReplies(request -> request.kind() == kind)) {
      workload.context.await(
          MAX_WAIT_FOR_A_REQUEST, () -> reply.isHolding() || job.process().failure().isPresent());
      reply.drop();
      return reply.isHolding();
    }
  }

  private Injection addPartitions(int more) {
    int partitions = workload.admin().require(workload.topic()).partitions() + more;
    workload.admin().growTo(workload.topic(), partitions);
    return new Injection(
        "now " + counted(partitions, "partition"),
        Window.PARTITIONS_ADDED,
        now -> requireNonNull(now.consumed()).partitions().size() >= partitions);
  }

  private Injection changeStores() throws IOException {
    int version = job.progress().dimensionsVersion();
    Path file = workload.pipeline().resolveSibling(CatalogFiles.STORES);
    List<String> lines = new ArrayList<>(Files.readAllLines(file));
    String newName = "Kiosko Centro " + workload.ordersSent();
    lines.set(1, lines.get(1).replaceFirst(",[^,]*,", "," + newName + ","));
    if (!lines.contains(CatalogFiles.unknownStoreLine())) {
      lines.add(CatalogFiles.unknownStoreLine());
    }
    Files.write(file, lines);
    return new Injection(
        "a store renamed, the unknown one added", null, now -> now.dimensionsVersion() > version);
  }

  private static String seconds(Duration length) {
    return format("%.1f s", length.toMillis() / 1000.0);
  }

  private Predicate<JobProgress> producerPasses(long orders) {
    return now -> workload.ordersSent() > orders || !workload.isSending();
  }
}
