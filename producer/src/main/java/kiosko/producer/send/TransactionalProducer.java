package kiosko.producer.send;

import static kiosko.core.text.Text.format;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;
import kiosko.core.failure.Causes;
import kiosko.core.failure.RefusedException;
import kiosko.core.failure.RunFailedException;
import kiosko.core.kafka.OffsetRange;
import kiosko.core.kafka.Offsets;
import kiosko.core.kafka.RangeReader;
import kiosko.core.kafka.TopicAdmin;
import kiosko.core.kafka.TopicState;
import kiosko.core.time.StopSignal;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends a feed so that each of its orders is committed once, however often it is started.
 *
 * <p>Every transaction holds some orders and the run's new position. At each start, and after each
 * failure, the sender fences the run's earlier producer, which aborts whatever that left open, and
 * goes on from the last committed position.
 *
 * <p>Kafka's errors do not tell a producer that was fenced from one whose transaction timed out. So
 * a sender claims the run once, before it first fences, and the last claim in the log wins. It
 * reads the claims after each time that it fences, and stops if the last is another's. A successor
 * that it fenced on the way recovers as from any other failure.
 */
public final class TransactionalProducer {
  private static final Logger LOG = LoggerFactory.getLogger(TransactionalProducer.class);
  private static final int ORDERS_BETWEEN_CLOCK_READS = 256;
  private static final int ATTEMPTS = 5;
  private static final Duration TICK = Duration.ofMillis(2);

  private final SendSettings settings;
  private final RecordSource source;
  private final SendObserver observer;
  private final StopSignal stop;
  private final TopicAdmin admin;
  private final Positions positions;
  private final TopicCreator topics;
  private final String owner = UUID.randomUUID().toString();

  private boolean claimed;
  private Position.@Nullable Claim claim;
  private @Nullable Schedule schedule;
  private SendProgress progress;
  private int failuresSinceCommit;

  private TransactionalProducer(
      SendSettings settings,
      RecordSource source,
      SendObserver observer,
      StopSignal stop,
      TopicAdmin admin) {
    this.settings = settings;
    this.source = source;
    this.observer = observer;
    this.stop = stop;
    this.admin = admin;
    this.positions = new Positions(admin, settings.topic());
    this.topics = new TopicCreator(admin, observer);
    this.progress = new SendProgress(0, 0, source.size(), Duration.ZERO, 0);
  }

  public static SendProgress send(
      SendSettings settings, RecordSource source, SendObserver observer, StopSignal stop) {
    try (source;
        TopicAdmin admin = new TopicAdmin(settings.kafka())) {
      return new TransactionalProducer(settings, source, observer, stop, admin).run();
    }
  }

  private SendProgress run() {
    TopicState topic = topics.ensureOrders(settings.topic(), settings.partitions());
    List<Position> earlier = positions.read(topic);
    String run = source.chooseRun(earlier, settings.append());
    long sent = find(earlier, run).map(Position::sent).orElse(0L);
    progress = new SendProgress(sent, sent, source.size(), Duration.ZERO, 0);
    // Before the claim, so that a command that is refused does not stop a running producer. A
    // position may show a moment after its orders, hence the second look.
    if (sent < source.size() && !settings.append() && hasForeignRecords(topic, earlier)) {
      boolean unused = admit(topic, positions.readSettled(topic));
    }
    boolean waiting = false;
    while (progress.sent() < source.size() && !stop.isRaised()) {
      try {
        takeUp(topic.id(), run, waiting);
        break;
      } catch (KafkaException | IllegalStateException | RunFailedException e) {
        requireCurable(e);
        LOG.warn("Taking the run up again after a failure", e);
        waiting = awaitKafka();
        if (!waiting && ++failuresSinceCommit == ATTEMPTS) {
          throw notTaken(e);
        }
      }
    }
    return progress;
  }

  private void takeUp(String topicId, String run, boolean afterOutage) {
    TopicState topic = admin.require(settings.topic());
    if (TopicState.differ(topic.id(), topicId)) {
      throw new RefusedException(
          "Topic %s was deleted and made again during the run. Start the producer again.",
          topic.name());
    }
    if (claimed) {
      // Spares a successor the fence, in all but a narrow race.
      requireOwner(run);
    } else {
      topics.ensurePositions(positions.name());
      positions.claim(run, owner);
      claimed = true;
    }
    try (Transactions transactions = new Transactions(settings.kafka(), topic, run)) {
      transactions.fenceEarlierProducers();
      requireOwner(run);
      TopicState fenced = admin.require(topic.name());
      List<Position> all = positions.readSettled(fenced);
      Position.Claim mine =
          claim != null ? claim : new Position.Claim(topicId, run, owner, admit(fenced, all));
      Position last = find(all, run).orElse(null);
      source.resume(last, Instant.now());
      long sent = last == null ? 0 : last.sent();
      progress =
          new SendProgress(
              sent,
              claim == null ? sent : progress.sentBefore(),
              source.size(),
              progress.elapsed(),
              progress.due());
      claim = mine;
      if (afterOutage) {
        observer.notice(format("Kafka is back; going on from order %,d.", sent));
      }
      sendRest(transactions, mine);
    }
  }

  private void requireOwner(String run) {
    if (!positions.owner(run).orElse(owner).equals(owner)) {
      throw new RefusedException(
          "Another producer has taken over this run on topic %s, so this one stops.",
          settings.topic());
    }
  }

  /**
   * Whether the topic holds other people's records, which is refused unless the user allowed it.
   */
  private boolean admit(TopicState topic, List<Position> all) {
    boolean foreign = hasForeignRecords(topic, all);
    if (foreign && !settings.append()) {
      throw new RefusedException(
          "Topic %s holds records that Kiosko did not send. Add to them with --append, or choose another --topic.",
          topic.name());
    }
    return foreign;
  }

  private boolean hasForeignRecords(TopicState topic, List<Position> all) {
    return all.stream().anyMatch(position -> position.claim().appended())
        || hasRecordsBeyond(topic, all);
  }

  private boolean hasRecordsBeyond(TopicState topic, List<Position> all) {
    List<OffsetRange> unclaimed =
        all.stream()
            .map(Position::ends)
            .reduce(topic.earliest(), Offsets::max)
            .rangesTo(topic.stable());
    if (unclaimed.isEmpty()) {
      return false;
    }
    try (RangeReader reader = RangeReader.committed(settings.kafka(), topic.name())) {
      return unclaimed.stream().anyMatch(reader::hasRecords);
    }
  }

  private void sendRest(Transactions transactions, Position.Claim mine) {
    if (schedule == null) {
      schedule = new Schedule(settings, System::nanoTime);
    }
    Schedule clock = schedule;
    long sentBefore = progress.sentBefore();
    long sent = progress.sent();
    boolean over = false;
    while (sent < source.size() && !over && !stop.isRaised()) {
      long committed = sent;
      Duration deadline = clock.elapsed().plus(clock.transactionLength());
      transactions.begin();
      long due;
      do {
        over = clock.isOver();
        due = clock.due();
        long batch = Math.min(source.size() - sent, clock.allowance(sent - sentBefore));
        for (long i = Math.min(batch, ORDERS_BETWEEN_CLOCK_READS); i > 0; i--, sent++) {
          source.emitNext(transactions);
        }
        if (batch <= ORDERS_BETWEEN_CLOCK_READS && sent < source.size()) {
          stop.pause(TICK);
        }
      } while (sent < source.size()
          && !over
          && !stop.isRaised()
          && (sent == committed || clock.elapsed().compareTo(deadline) < 0));
      Duration elapsed = clock.elapsed();
      commit(transactions, mine);
      progress =
          new SendProgress(
              sent,
              sentBefore,
              source.size(),
              elapsed,
              settings.rateProfile() == null ? sent - sentBefore : due);
      failuresSinceCommit = 0;
      observer.committed(progress);
    }
  }

  private void commit(Transactions transactions, Position.Claim mine) {
    transactions.commit(
        () -> positions.toRecord(source.position(mine, admin.endOffsets(settings.topic()))));
  }

  /**
   * Kafka's client has many ways to lose a transaction, some with no type of their own, and few to
   * be refused for good.
   */
  private void requireCurable(RuntimeException failure) {
    if (Stream.of(
            AuthenticationException.class,
            AuthorizationException.class,
            RecordTooLargeException.class)
        .anyMatch(type -> Causes.find(failure, type).isPresent())) {
      throw notTaken(failure);
    }
  }

  private RunFailedException notTaken(RuntimeException failure) {
    return new RunFailedException(
        failure,
        "Kafka did not take the orders for topic %s: %s.%s",
        settings.topic(),
        Causes.reason(failure),
        cure(failure));
  }

  private static String cure(RuntimeException failure) {
    if (Causes.find(failure, RecordTooLargeException.class).isPresent()) {
      return format(
          " Raise max.message.bytes on the topic, as with kafka-configs.sh --alter, and run again: %d takes every record that Kiosko does.",
          Producers.MAX_REQUEST_BYTES);
    }
    return TopicAdmin.isOutage(failure)
        ? " With fewer than three brokers, Kafka needs transaction.state.log.replication.factor=1 and transaction.state.log.min.isr=1."
        : "";
  }

  /** Returns whether there was anything to wait for. */
  private boolean awaitKafka() {
    boolean waited = false;
    while (!stop.isRaised() && !admin.answers(settings.topic())) {
      if (!waited) {
        observer.notice(
            format("Waiting for Kafka at %s, which does not answer.", settings.kafka()));
      }
      waited = true;
    }
    return waited;
  }

  private static Optional<Position> find(List<Position> all, String run) {
    return all.stream().filter(position -> position.claim().run().equals(run)).findFirst();
  }
}
