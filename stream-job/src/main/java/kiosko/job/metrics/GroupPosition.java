package kiosko.job.metrics;

import static java.nio.charset.StandardCharsets.UTF_8;
import static kiosko.core.text.Text.format;

import com.google.common.base.Stopwatch;
import com.google.common.hash.Hashing;
import java.time.Duration;
import java.util.Objects;
import java.util.function.Consumer;
import kiosko.core.failure.Causes;
import kiosko.core.failure.KioskoException;
import kiosko.core.kafka.KafkaConnection;
import kiosko.core.kafka.TopicAdmin;
import kiosko.core.time.Time;
import kiosko.tables.commit.CommitRecord;
import kiosko.tables.commit.ConsumedOffsets;
import kiosko.tables.snapshot.DimensionSnapshot;
import kiosko.tables.storage.OutFolder;
import org.jspecify.annotations.Nullable;

/**
 * Copies the job's position to a consumer group, so that Kafka's own tools show its lag. Nothing is
 * ever read back, and the job never waits for it.
 */
public final class GroupPosition implements JobObserver, AutoCloseable {
  private static final Duration POLL = Duration.ofMillis(50);
  private static final Duration TIMEOUT = Duration.ofSeconds(5);

  // Kafka forgets the offsets of a group that has no members.
  private static final Duration REFRESH = Duration.ofHours(1);

  private final TopicAdmin admin;
  private final String group;
  private final Consumer<String> notices;
  private final Stopwatch sinceAttempt;
  private final Time.Repeating copier;
  private volatile @Nullable ConsumedOffsets position;
  private @Nullable ConsumedOffsets copied;
  private boolean failed;
  private boolean warned;

  public GroupPosition(KafkaConnection kafka, String group, Consumer<String> notices, Time time) {
    this.admin = new TopicAdmin(kafka, TIMEOUT);
    this.group = group;
    this.notices = notices;
    this.sinceAttempt = time.stopwatch();
    this.copier = time.repeat("group-position", POLL, this::copyIfDue);
  }

  /** Named for the tables too, since two jobs may read one topic. */
  public static String defaultGroup(String topic, OutFolder out) {
    return "kiosko-" + topic + "-" + Hashing.murmur3_32_fixed().hashString(out.location(), UTF_8);
  }

  @Override
  public void resumed(CommitRecord record, DimensionSnapshot snapshot) {
    position = record.state().consumed();
  }

  @Override
  public void committed(CommitReport report) {
    position = report.record().state().consumed();
  }

  /** Copies the last position, unless the last attempt failed: the exit must not wait again. */
  @Override
  public synchronized void close() {
    try (admin;
        copier) {
      if (!failed) {
        copyIfDue();
      }
      position = null;
    }
  }

  private synchronized void copyIfDue() {
    ConsumedOffsets now = position;
    Duration interval = failed ? TIMEOUT : Objects.equals(now, copied) ? REFRESH : Duration.ZERO;
    if (now == null || sinceAttempt.elapsed().compareTo(interval) < 0) {
      return;
    }
    try {
      admin.commitGroup(group, now.topic(), now.end());
      copied = now;
      failed = false;
    } catch (KioskoException e) {
      failed = true;
      if (!warned && !TopicAdmin.isOutage(e)) {
        warned = true;
        notices.accept(
            format(
                "Consumer group %s will not show this job's lag: %s. The job does not need it.",
                group, Causes.reason(e)));
      }
    }
    sinceAttempt.reset().start();
  }
}
