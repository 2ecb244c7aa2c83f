package kiosko.tables.report;

import static kiosko.core.text.Text.format;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import kiosko.core.failure.Causes;
import kiosko.core.failure.KioskoException;
import kiosko.core.failure.RunFailedException;
import kiosko.core.kafka.KafkaConnection;
import kiosko.core.kafka.OpenTransaction;
import kiosko.core.kafka.TopicAdmin;
import kiosko.core.kafka.TopicState;
import kiosko.tables.commit.CommitRecord;
import kiosko.tables.commit.ConsumedOffsets;
import kiosko.tables.commit.PinnedTables;
import kiosko.tables.current.CurrentPosition;
import kiosko.tables.storage.JobWait;
import kiosko.tables.storage.OutFolder;
import org.jspecify.annotations.Nullable;

/**
 * A job's position, lag and wait, whether or not it is running.
 *
 * @param record empty while a running job has not made its tables
 * @param current empty unless orders have versions
 */
public record Status(
    Optional<CommitRecord> record,
    boolean running,
    Optional<JobWait> waiting,
    Lag lag,
    Optional<CurrentPosition> current) {
  private static final Duration TIMEOUT = Duration.ofSeconds(3);

  /**
   * What Kafka says of the topic.
   *
   * @param offsets null if unknown, for the reason in {@code problem}
   * @param refusal set if that reason is permanent
   */
  public record Lag(
      @Nullable Long offsets,
      List<OpenTransaction> transactions,
      @Nullable String problem,
      @Nullable KioskoException refusal) {
    static Lag unknown(String problem) {
      return new Lag(null, List.of(), problem, null);
    }
  }

  public static Status of(OutFolder out, KafkaConnection kafka) {
    Optional<CurrentPosition> current = CurrentPosition.find(out);
    Optional<CommitRecord> record = PinnedTables.lastRecord(out);
    boolean running = out.isLocked();
    if (record.isEmpty() && !running) {
      throw PinnedTables.noTables(out);
    }
    Optional<JobWait> waiting = running ? waiting(out) : Optional.empty();
    Optional<Lag> lag = record.map(last -> lag(last.state().consumed(), out, kafka));
    return new Status(
        record, running, waiting, lag.orElse(Lag.unknown("there are no tables yet")), current);
  }

  private static Optional<JobWait> waiting(OutFolder out) {
    try {
      return JobWait.read(out);
    } catch (IOException e) {
      throw new RunFailedException(e, "Cannot read %s: %s.", out, Causes.reason(e));
    }
  }

  private static Lag lag(ConsumedOffsets consumed, OutFolder out, KafkaConnection kafka) {
    try (TopicAdmin admin = new TopicAdmin(kafka, TIMEOUT)) {
      Optional<TopicState> earlier = admin.find(consumed.topic());
      if (earlier.isEmpty()) {
        return Lag.unknown(format("Kafka at %s has no topic %s", kafka, consumed.topic()));
      }
      // Asked twice, since a topic that is being written to always has some open transaction.
      TopicState topic = admin.require(consumed.topic());
      consumed.requireSameTopic(topic, out);
      long offsets = consumed.end().distanceTo(topic.end());
      return new Lag(offsets, admin.openTransactions(earlier.get(), topic), null, null);
    } catch (KioskoException e) {
      return TopicAdmin.isOutage(e)
          ? Lag.unknown(format("Kafka at %s does not answer", kafka))
          : new Lag(null, List.of(), e.getMessage(), e);
    }
  }
}
