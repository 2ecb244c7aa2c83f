package kiosko.job.watch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static kiosko.schemas.text.Text.format;

import com.google.common.base.Stopwatch;
import com.google.common.hash.Hashing;
import java.time.Duration;
import java.util.function.Consumer;
import kiosko.job.JobObserver;
import kiosko.job.step.StepReport;
import kiosko.schemas.Background;
import kiosko.schemas.StopSignal;
import kiosko.schemas.failure.Causes;
import kiosko.schemas.failure.KioskoException;
import kiosko.schemas.kafka.Cluster;
import kiosko.schemas.kafka.KafkaConnection;
import kiosko.tables.ledger.CommitRecord;
import kiosko.tables.ledger.Coverage;
import kiosko.tables.snapshot.Snapshot;
import kiosko.tables.storage.OutFolder;
import org.jspecify.annotations.Nullable;

/**
 * Copies the job's position to a consumer group, so that Kafka's own tools show its lag. Nothing is
 * ever read back, and the job never waits for it.
 */
public final class GroupPosition implements JobObserver, AutoCloseable {
  private static final Duration POLL = Duration.ofMillis(50);
  private static final Duration PATIENCE = Duration.ofSeconds(5);

  // Kafka forgets the offsets of a group that has no members.
  private static final Duration REFRESH = Duration.ofHours(1);

  private final Cluster cluster;
  private final String group;
  private final Consumer<String> notices;
  private final StopSignal closed = new StopSignal();
  private final Stopwatch sinceCopy = Stopwatch.createStarted();
  private final Background<?> copier;
  private volatile @Nullable Coverage position;
  private @Nullable Coverage copied;
  private boolean warned;

  public GroupPosition(KafkaConnection kafka, String group, Consumer<String> notices) {
    this.cluster = new Cluster(kafka, PATIENCE);
    this.group = group;
    this.notices = notices;
    this.copier = new Background<>("group-position", this::copyUntilClosed);
  }

  /** Named for the tables too, since two jobs may read one topic. */
  public static String usualGroup(String topic, OutFolder out) {
    return "kiosko-" + topic + "-" + Hashing.murmur3_32_fixed().hashString(out.location(), UTF_8);
  }

  @Override
  public void resumed(CommitRecord record, Snapshot snapshot) {
    position = record.state().coverage();
  }

  @Override
  public void committed(StepReport step) {
    position = step.record().state().coverage();
  }

  @Override
  public void close() {
    try (cluster) {
      closed.raise();
      copier.await();
    }
  }

  /** Returns whether the group has the last position. */
  private boolean copyUntilClosed() {
    boolean works = true;
    while (!closed.isRaised()) {
      closed.pause(works ? POLL : PATIENCE);
      works = (works || !closed.isRaised()) && copy();
    }
    return works && copy();
  }

  private boolean copy() {
    Coverage now = position;
    try {
      if (now != null && (!now.equals(copied) || sinceCopy.elapsed().compareTo(REFRESH) > 0)) {
        cluster.commitGroup(group, now.topic(), now.end());
        copied = now;
        sinceCopy.reset().start();
      }
      return true;
    } catch (KioskoException e) {
      if (!warned && !Cluster.isOutage(e)) {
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
