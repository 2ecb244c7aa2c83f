package kiosko.job.metrics;

import static java.nio.charset.StandardCharsets.UTF_8;
import static kiosko.core.text.Text.format;

import com.google.common.base.Stopwatch;
import com.google.common.hash.Hashing;
import java.time.Duration;
import java.util.function.Consumer;
import kiosko.core.failure.Causes;
import kiosko.core.failure.KioskoException;
import kiosko.core.kafka.KafkaConnection;
import kiosko.core.kafka.TopicAdmin;
import kiosko.core.time.Background;
import kiosko.core.time.StopSignal;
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
  private final StopSignal closed = new StopSignal();
  private final Stopwatch sinceCopy = Stopwatch.createStarted();
  private final Background<?> copier;
  private volatile @Nullable ConsumedOffsets position;
  private @Nullable ConsumedOffsets copied;
  private boolean warned;

  public GroupPosition(KafkaConnection kafka, String group, Consumer<String> notices) {
    this.admin = new TopicAdmin(kafka, TIMEOUT);
    this.group = group;
    this.notices = notices;
    this.copier = new Background<>("group-position", this::copyUntilClosed);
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
  public void committed(CommitReport step) {
    position = step.record().state().consumed();
  }

  @Override
  public void close() {
    try (admin) {
      closed.raise();
      copier.await();
    }
  }

  /** Returns whether the group has the last position. */
  private boolean copyUntilClosed() {
    boolean works = true;
    while (!closed.isRaised()) {
      closed.pause(works ? POLL : TIMEOUT);
      works = (works || !closed.isRaised()) && copy();
    }
    return works && copy();
  }

  private boolean copy() {
    ConsumedOffsets now = position;
    try {
      if (now != null && (!now.equals(copied) || sinceCopy.elapsed().compareTo(REFRESH) > 0)) {
        admin.commitGroup(group, now.topic(), now.end());
        copied = now;
        sinceCopy.reset().start();
      }
      return true;
    } catch (KioskoException e) {
      if (!warned && !TopicAdmin.isOutage(e)) {
        warned = true;
        notices.accept(
            format(
                "Consumer group %s will not show this job's lag: %s. The job does not need it.",
                group, Causes.reason(e)));
      }
      return false;
    }
  }
}
