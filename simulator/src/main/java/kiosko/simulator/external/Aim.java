package kiosko.simulator.external;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Comparators;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.stream.Stream;
import kiosko.core.kafka.Offsets;
import kiosko.simulator.proxy.Hold;
import kiosko.simulator.proxy.JobTraffic;
import kiosko.simulator.proxy.KafkaProxy;
import kiosko.simulator.proxy.Request;
import kiosko.simulator.proxy.Request.Kind;
import kiosko.simulator.runner.Fault;
import kiosko.simulator.runner.Moment;
import kiosko.simulator.runner.PlannedFault;
import kiosko.simulator.runner.RunContext;
import kiosko.simulator.runner.RunHalted;
import kiosko.simulator.runner.Timeline;
import kiosko.simulator.runner.Window;
import kiosko.simulator.runner.Workload;
import kiosko.simulator.runner.WriteTimeout;

/**
 * Waits for the moment at which a fault is most likely to expose a bug, and holds the job there. A
 * job that commits to Kafka is held by the proxy, at the request itself. Of any other only the
 * writes can be seen, so its moments are guessed from their rhythm.
 */
final class Aim {
  /** Kafka's clients commit every 5 s by default. */
  private static final Duration FIRST_COMMIT = Duration.ofMillis(6500);

  private static final Duration TIME_TO_WRITE = Duration.ofMillis(300);
  private static final Duration TIME_TO_READ_AHEAD = Duration.ofMillis(300);
  private static final Duration MAX_TIME_FOR_A_BATCH = Duration.ofSeconds(1);
  private static final Duration MIN_WRITE_HELD = Duration.ofMillis(100);
  private static final Duration MAX_CATCH_UP = Duration.ofSeconds(35);
  private static final Duration CHECK_INTERVAL = Duration.ofMillis(300);
  private static final int WRITES_TO_CATCH_UP = 2;

  private final Workload workload;
  private final KafkaProxy proxy;
  private final JobTraffic traffic;

  private final WriteWatcher writes;
  private final RunContext context;
  private final WriteTimeout timeout;
  private int kills;
  private int blindKills;
  private boolean hasMissedHoldingWrites;

  Aim(Workload workload, WriteWatcher writes, WriteTimeout timeout, RunContext context) {
    this.workload = workload;
    this.proxy = workload.proxy;
    this.traffic = workload.traffic;

    this.writes = writes;
    this.timeout = timeout;
    this.context = context;
  }

  /** Whether its commits can be seen. */
  boolean isExact() {
    return traffic.has(Kind.OFFSET_COMMIT) || traffic.has(Kind.TRANSACTION_COMMIT);
  }

  /** What the kills so far could not try. */
  List<String> unchecked() {
    return hasMissedHoldingWrites
        ? List.of(
            "whether it commits offsets of rows that another thread has yet to write, since its writes could not be held")
        : List.of();
  }

  Moment at(PlannedFault planned, Timeline timeline) {
    Fault fault = planned.fault();
    if (!fault.restartsJob()) {
      return Moment.ANY;
    }
    awaitCatchUp(timeline);
    return switch (fault) {
      case KILL_JOB ->
          !isExact()
              ? blindKill(planned, timeline)
              : kills++ % 2 == 0 ? beforeCommit(timeline) : afterCommit(timeline);
      case LOSE_CHECKPOINT -> isExact() ? beforeCommit(timeline) : afterWrite(timeline);
      case ZOMBIE ->
          isExact()
              ? beforeAnyOffsets(timeline)
              : traffic.has(Kind.WRITE) ? beforeWrite(planned, timeline) : whileReading(timeline);
      default -> Moment.ANY;
    };
  }

  /** So that this fault cannot hit the orders of an earlier one, which would then get the blame. */
  private void awaitCatchUp(Timeline timeline) {
    if (!isExact() && traffic.asksForOffsets()) {
      context.await(FIRST_COMMIT.minus(writes.sinceFirst()), this::isExact);
    }
    Offsets earlier =
        timeline.events().stream()
            .flatMap(event -> Stream.ofNullable(event.inputAtRecovery()))
            .reduce(Offsets.NONE, Offsets::max);
    if (traffic.committed().isPresent()) {
      // By their sum, since a partition may end in a transaction's marker, which no commit passes.
      context.await(
          MAX_CATCH_UP,
          () ->
              Offsets.NONE.distanceTo(traffic.committed().orElseThrow())
                  >= Offsets.NONE.distanceTo(earlier));
    } else if (!earlier.partitions().isEmpty()) {
      for (int write = 0; write < WRITES_TO_CATCH_UP; write++) {
        awaitWrite(timeline);
      }
    }
  }

  /** A job that commits offsets outside its transaction has its gap there. */
  private Kind commitKind() {
    return traffic.has(Kind.OFFSET_COMMIT) ? Kind.OFFSET_COMMIT : Kind.TRANSACTION_COMMIT;
  }

  private Moment beforeCommit(Timeline timeline) {
    Kind kind = commitKind();
    Hold commit = proxy.holdRequests(isOfOrders(kind));
    boolean isHeld = await(commit::isHolding, timeline);
    // A job that does not wait for the reply may write only now.
    writes.poll();
    context.await(TIME_TO_WRITE, writes::poll);
    return moment(
        isHeld,
        kind == Kind.OFFSET_COMMIT ? Window.BEFORE_OFFSET_COMMIT : Window.BEFORE_TRANSACTION_COMMIT,
        commit);
  }

  /** Where it can, it holds the job's writes, so that any commit that comes is ahead of them. */
  private Moment afterCommit(Timeline timeline) {
    if (commitKind() == Kind.TRANSACTION_COMMIT) {
      return atReplyTo(Kind.TRANSACTION_COMMIT, Window.AFTER_TRANSACTION_COMMIT, timeline);
    }
    return traffic.has(Kind.WRITE) ? aheadOfKafka(timeline) : aheadOfTable(timeline);
  }

  private Moment aheadOfKafka(Timeline timeline) {
    // In a transaction, only its commit makes a write count.
    Kind last = traffic.has(Kind.TRANSACTION_COMMIT) ? Kind.TRANSACTION_COMMIT : Kind.WRITE;
    Hold write = proxy.holdRequests(request -> request.kind() == last);
    Hold reply =
        proxy.holdReplies(
            request ->
                request.kind() == Kind.OFFSET_COMMIT
                    && write.heldFor().compareTo(MIN_WRITE_HELD) > 0);
    boolean isHeld = await(write::isHolding, timeline);
    boolean hasCommitted = context.await(timeToCommit(), reply::isHolding);
    return moment(
        isHeld,
        hasCommitted || commitsAllTheTime() ? Window.AFTER_OFFSET_COMMIT : Window.BEFORE_WRITE,
        write,
        reply);
  }

  /**
   * With its table locked, a job that still commits does so ahead of its writes. Any other is
   * killed with no lock, since PostgreSQL carries out a waiting statement even after its client has
   * died.
   */
  private Moment aheadOfTable(Timeline timeline) {
    Optional<Runnable> unlock = awaitWrite(timeline) ? writes.hold() : Optional.empty();
    hasMissedHoldingWrites |= unlock.isEmpty();
    if (unlock.isPresent()) {
      context.sleep(TIME_TO_READ_AHEAD);
      Hold reply = proxy.holdReplies(isOfOrders(Kind.OFFSET_COMMIT));
      if (context.await(timeToCommit(), reply::isHolding)) {
        return new Moment(Window.AFTER_OFFSET_COMMIT, List.of(reply), unlock.get());
      }
      reply.close();
      unlock.get().run();
    }
    return atReplyTo(Kind.OFFSET_COMMIT, Window.AFTER_OFFSET_COMMIT, timeline);
  }

  /** How long it would take to commit, if it did not wait for its writes. */
  private Duration timeToCommit() {
    Duration interval = traffic.meanCommitInterval().orElse(FIRST_COMMIT).plusSeconds(1);
    return commitsAllTheTime()
        ? MAX_TIME_FOR_A_BATCH
        : Comparators.max(FIRST_COMMIT, Comparators.min(interval, MAX_CATCH_UP));
  }

  private boolean commitsAllTheTime() {
    return traffic.meanCommitInterval().orElse(FIRST_COMMIT).compareTo(MAX_TIME_FOR_A_BATCH) < 0;
  }

  private Moment atReplyTo(Kind kind, Window window, Timeline timeline) {
    Hold reply = proxy.holdReplies(isOfOrders(kind));
    return moment(await(reply::isHolding, timeline), window, reply);
  }

  /** A commit may pass only markers and aborted records, and then nothing is at stake. */
  private Predicate<Request> isOfOrders(Kind kind) {
    return request ->
        request.kind() == kind
            && (kind != Kind.OFFSET_COMMIT || workload.hasRecords(request.advance()));
  }

  /** Once a transaction has offsets, Kafka makes a second copy wait for it. */
  private Moment beforeAnyOffsets(Timeline timeline) {
    Hold offsets;
    if (traffic.has(Kind.TRANSACTION_OFFSETS)) {
      // The open transaction may be past that point, so this aims at the next.
      try (Hold last = proxy.holdReplies(isOfOrders(Kind.TRANSACTION_COMMIT))) {
        await(last::isHolding, timeline);
        offsets = proxy.holdRequests(isOfOrders(Kind.TRANSACTION_OFFSETS));
      }
    } else {
      offsets = proxy.holdRequests(isOfOrders(commitKind()));
    }
    return moment(await(offsets::isHolding, timeline), Window.ZOMBIE, offsets);
  }

  /** It then holds no lock in a database, which a second copy would wait for. */
  private Moment whileReading(Timeline timeline) {
    Hold reply = proxy.holdReplies(request -> request.kind() == Kind.FETCH);
    return moment(
        await(
            () ->
                !writes.poll()
                    && Comparators.min(reply.heldFor(), writes.silentFor())
                            .compareTo(MAX_TIME_FOR_A_BATCH)
                        > 0,
            timeline),
        Window.ZOMBIE,
        reply);
  }

  private Moment blindKill(PlannedFault planned, Timeline timeline) {
    return blindKills++ % 2 == 0 ? afterWrite(timeline) : beforeWrite(planned, timeline);
  }

  private Moment afterWrite(Timeline timeline) {
    return moment(awaitWrite(timeline), Window.AFTER_WRITE);
  }

  @CanIgnoreReturnValue
  private boolean awaitWrite(Timeline timeline) {
    writes.poll();
    return await(writes::poll, timeline);
  }

  private Moment beforeWrite(PlannedFault planned, Timeline timeline) {
    if (traffic.has(Kind.WRITE)) {
      Hold write = proxy.holdRequests(request -> request.kind() == Kind.WRITE);
      return moment(await(write::isHolding, timeline), Window.BEFORE_WRITE, write);
    }
    boolean isWriting = awaitWrite(timeline);
    writes.awaitLateInGap(planned.variant());
    return moment(isWriting, Window.BEFORE_WRITE);
  }

  /**
   * False if the orders end first. It does little meanwhile, so that it returns within
   * milliseconds.
   */
  @CanIgnoreReturnValue
  private boolean await(BooleanSupplier condition, Timeline timeline) {
    Stopwatch waited = context.time().stopwatch();
    while (!context.await(CHECK_INTERVAL, condition)) {
      RunHalted.throwIfPresent(timeline.failure());
      timeout.enforce(waited.elapsed(), writes.rows(), null);
      if (!workload.isSending() && waited.elapsed().compareTo(FIRST_COMMIT) > 0) {
        return false;
      }
    }
    return true;
  }

  private static Moment moment(boolean isHit, Window window, Hold... holds) {
    return new Moment(isHit ? window : null, List.of(holds), () -> {});
  }
}
