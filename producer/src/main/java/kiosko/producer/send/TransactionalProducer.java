package kiosko.producer.send;

import static kiosko.core.failure.Setting.APPEND;
import static kiosko.core.failure.Setting.TOPIC;
import static kiosko.core.text.Text.format;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import kiosko.core.failure.Causes;
import kiosko.core.failure.RefusedException;
import kiosko.core.failure.RunFailedException;
import kiosko.core.kafka.Producers;
import kiosko.core.kafka.TopicAdmin;
import kiosko.core.kafka.TopicCreator;
import kiosko.core.kafka.TopicState;
import kiosko.core.time.StopSignal;
import kiosko.core.time.Time;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends a source so that each of its orders is committed once, however often it is started.
 *
 * <p>Every transaction holds some orders and the run's new position. At each start, and after each
 * failure, this producer fences the run's earlier producer, which aborts whatever that left open,
 * and goes on from the last committed position.
 *
 * <p>Kafka's errors do not tell a producer that was fenced from one whose transaction timed out. So
 * a process claims the run once, before it first fences, and the last claim in the log wins. It
 * reads the claims after each time that it fences, and stops if the last is another's. A successor
 * that it fenced on the way recovers as from any other failure.
 */
public final class TransactionalProducer {
  private static final Logger LOG = LoggerFactory.getLogger(TransactionalProducer.class);

  private static final int MAX_ATTEMPTS = 5;

  private final SendSettings settings;
  private final RecordSource source;
  private final SendObserver observer;
  private final StopSignal stop;
  private final Time time;
  private final TopicAdmin admin;
  private final Positions positions;
  private final TopicCreator topics;
  private final String owner = UUID.randomUUID().toString();

  private boolean claimed;
  private Position.@Nullable Claim claim;
  private @Nullable SendLoop loop;
  private SendProgress progress;
  private int failuresSinceCommit;

  private TransactionalProducer(
      SendSettings settings,
      RecordSource source,
      SendObserver observer,
      StopSignal stop,
      Time time,
      TopicAdmin admin) {
    this.settings = settings;
    this.source = source;
    this.observer = observer;
    this.stop = stop;
    this.time = time;
    this.admin = admin;
    this.positions = new Positions(admin, settings.topic());
    this.topics = new TopicCreator(admin, observer::notice);
    this.progress = new SendProgress(0, 0, source.size(), Duration.ZERO, 0);
  }

  public static SendProgress send(
      SendSettings settings, RecordSource source, SendObserver observer, StopSignal stop) {
    try (source;
        TopicAdmin admin = new TopicAdmin(settings.kafka())) {
      return new TransactionalProducer(settings, source, observer, stop, Time.SYSTEM, admin).run();
    }
  }

  private SendProgress run() {
    TopicState topic = topics.ensureOrders(settings.topic(), settings.partitions());
    List<Position> earlier = positions.read(topic);
    String run = source.chooseRun(earlier, settings.append());
    long sent = find(earlier, run).map(Position::sent).orElse(0L);
    progress = new SendProgress(sent, sent, source.size(), Duration.ZERO, 0);
    // Before the claim, so that a command that is refused does not stop a running producer. A
    // position may become visible just after its orders, so check again before refusing.
    if (sent < source.size()
        && !settings.append()
        && positions.hasExternalRecords(topic, earlier)) {
      boolean unused = checkExternalRecords(topic, positions.readSettled(topic));
    }
    boolean afterOutage = false;
    while (progress.sent() < source.size() && !stop.isRaised()) {
      try {
        resumeAndSend(topic.id(), run, afterOutage);
        break;
      } catch (KafkaException | IllegalStateException | RunFailedException e) {
        requireRetriable(e);
        LOG.warn("Resuming the run after a failure", e);
        afterOutage = awaitKafka();
        if (!afterOutage && ++failuresSinceCommit == MAX_ATTEMPTS) {
          throw sendFailure(e);
        }
      }
    }
    return progress;
  }

  private void resumeAndSend(String topicId, String run, boolean afterOutage) {
    TopicState topic = admin.require(settings.topic());
    if (TopicState.differ(topic.id(), topicId)) {
      throw new RefusedException(
          "Topic %s was deleted and made again during the run. Start the producer again.",
          topic.name());
    }
    if (claimed) {
      // Checked first, so as not to fence a successor, except in a narrow race.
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
          claim != null
              ? claim
              : new Position.Claim(topicId, run, owner, checkExternalRecords(fenced, all));
      Position last = find(all, run).orElse(null);
      source.resume(last, time.instant());
      claim = mine;
      long sent = last == null ? 0 : last.sent();
      if (loop == null) {
        loop = new SendLoop(source, new Schedule(settings, time.stopwatch()), stop, sent);
      }
      progress =
          new SendProgress(
              sent, loop.sentBefore(), source.size(), progress.elapsed(), progress.due());
      if (afterOutage) {
        observer.notice(format("Kafka is back; going on from order %,d.", sent));
      }
      loop.run(transactions, sent, reached -> commit(transactions, mine, reached));
    }
  }

  /** Whether there are any. Throws if there are, unless the user asked to append. */
  private boolean checkExternalRecords(TopicState topic, List<Position> runs) {
    boolean found = positions.hasExternalRecords(topic, runs);
    if (found && !settings.append()) {
      throw new RefusedException(
          "Topic %s holds records that Kiosko did not send. Add to them with %s, or choose another %s.",
          topic.name(), APPEND, TOPIC);
    }
    return found;
  }

  private void requireOwner(String run) {
    if (!positions.owner(run).orElse(owner).equals(owner)) {
      throw new RefusedException(
          "Another producer has taken over this run on topic %s, so this one stops.",
          settings.topic());
    }
  }

  private void commit(Transactions transactions, Position.Claim mine, SendProgress reached) {
    transactions.commit(
        () -> positions.toRecord(source.position(mine, admin.endOffsets(settings.topic()))));
    progress = reached;
    failuresSinceCommit = 0;
    observer.committed(reached);
  }

  /** Kafka's retriable errors have no common type, so the few permanent ones are listed. */
  private void requireRetriable(RuntimeException failure) {
    if (Causes.has(failure, AuthenticationException.class)
        || Causes.has(failure, AuthorizationException.class)
        || Causes.has(failure, RecordTooLargeException.class)) {
      throw sendFailure(failure);
    }
  }

  private RunFailedException sendFailure(RuntimeException failure) {
    return new RunFailedException(
        failure,
        "Kafka did not take the orders for topic %s: %s.%s",
        settings.topic(),
        Causes.reason(failure),
        advice(failure));
  }

  private static String advice(RuntimeException failure) {
    if (Causes.has(failure, RecordTooLargeException.class)) {
      return format(
          " Raise max.message.bytes on the topic, as with kafka-configs.sh --alter, and run again: %d takes every record that Kiosko does.",
          Producers.MAX_REQUEST_BYTES);
    }
    return TopicAdmin.isOutage(failure)
        ? " With fewer than three brokers, Kafka needs transaction.state.log.replication.factor=1 and transaction.state.log.min.isr=1."
        : "";
  }

  /** Waits until Kafka answers. Returns whether it was unavailable. */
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
