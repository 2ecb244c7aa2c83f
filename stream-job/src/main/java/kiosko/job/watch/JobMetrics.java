package kiosko.job.watch;

import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryUsage;
import java.time.Duration;
import java.util.Locale;
import java.util.Objects;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import kiosko.job.JobObserver;
import kiosko.job.JobPhase;
import kiosko.job.batch.SendTimes;
import kiosko.job.step.StepReport;
import kiosko.schemas.kafka.TopicState;
import kiosko.tables.ledger.CommitRecord;
import kiosko.tables.ledger.Counts;
import kiosko.tables.ledger.JobState;
import kiosko.tables.ledger.Reason;
import kiosko.tables.snapshot.Snapshot;
import kiosko.tables.spark.PlanNode;
import org.jspecify.annotations.Nullable;

/** The job's figures in Prometheus's text format, and its health. docs/operations.md lists them. */
public final class JobMetrics implements JobObserver {
  private static final Duration STALLED = Duration.ofMinutes(5);

  /** {@code state} is a few words. */
  public record Health(boolean healthy, String state) {}

  private final LongSupplier epochMillis;
  private final LastMinute recent;
  private JobPhase phase = JobPhase.STARTING;
  private @Nullable JobState state;
  private @Nullable TopicState topic;
  private @Nullable StepReport lastStep;
  private long shuffledBytes;
  private long progressMillis;
  private long timedRecords;
  private double latencySum;

  public JobMetrics(LongSupplier epochMillis) {
    this.epochMillis = epochMillis;
    this.progressMillis = epochMillis.getAsLong();
    this.recent = new LastMinute(progressMillis);
  }

  @Override
  public synchronized void entered(JobPhase next) {
    phase = next;
  }

  @Override
  public synchronized void resumed(CommitRecord record, Snapshot snapshot) {
    state = record.state();
    progressMillis = epochMillis.getAsLong();
  }

  @Override
  public synchronized void planned(PlanNode plan, long bytesShuffledSoFar) {
    shuffledBytes = bytesShuffledSoFar;
  }

  @Override
  public synchronized void topicSeen(TopicState seen) {
    topic = seen;
    if (lag() == 0) {
      progressMillis = epochMillis.getAsLong();
    }
  }

  @Override
  public synchronized void committed(StepReport step) {
    long now = epochMillis.getAsLong();
    state = step.record().state();
    lastStep = step;
    progressMillis = now;
    recent.moveTo(now);
    recent.addRecords(step.retry() ? 0 : step.counts().records());
    for (SendTimes times : step.sent()) {
      times.forEach(
          (sent, records) -> {
            // The sender's clock may be ahead.
            long millis = Math.max(0, now - sent);
            recent.addLatency(millis, records);
            timedRecords += records;
            latencySum += millis / 1000.0 * records;
          });
    }
  }

  /** Healthy if it has nothing to read, or has committed lately. */
  public synchronized Health health() {
    if (phase == JobPhase.RUNNING
        && epochMillis.getAsLong() - progressMillis > STALLED.toMillis()) {
      return new Health(false, "stalled");
    }
    return new Health(
        phase == JobPhase.RUNNING || phase == JobPhase.WAITING_FOR_TOPIC,
        phase.name().toLowerCase(Locale.ROOT).replace('_', ' '));
  }

  /** A figure that is not known yet is left out. */
  public synchronized String exposition() {
    long now = epochMillis.getAsLong();
    recent.moveTo(now);
    Exposition text =
        new Exposition()
            .gauge("healthy", "1 if /health answers 200.", health().healthy() ? 1 : 0)
            .gauge(
                "records_per_second",
                "Records committed, over the last 30 to 60 seconds.",
                recent.recordsPerSecond(now))
            .counter(
                "shuffle_bytes_total", "Bytes that Spark has shuffled for this job.", shuffledBytes)
            .gauge(
                "heap_live_bytes",
                "The driver's heap in use after its last collection of each part.",
                liveHeap())
            .family(
                "commit_latency_seconds",
                "summary",
                "From a record's Kafka timestamp to its commit.")
            .sample("{quantile=\"0.5\"}", recent.latencySeconds(0.5))
            .sample("{quantile=\"0.99\"}", recent.latencySeconds(0.99))
            .sample("_sum", latencySum)
            .sample("_count", timedRecords);
    if (lag() >= 0) {
      text.gauge(
          "lag_offsets", "Committed offsets of the topic that the tables do not cover.", lag());
    }
    if (state != null) {
      Counts counts = state.counts();
      text.gauge("dimensions_version", "The snapshot in use.", state.dimensionsVersion())
          .counter("enriched_orders_total", "Rows of enriched.", counts.enriched())
          .family("rejected_records", "gauge", "Rows of rejected. A retry lowers it.");
      Stream.of(Reason.values())
          .forEach(reason -> text.sample("{reason=\"" + reason.label() + "\"}", counts.of(reason)));
    }
    if (lastStep != null) {
      text.gauge(
              "batch_seconds",
              "The time that the last batch took.",
              lastStep.took().toMillis() / 1000.0)
          .gauge("index_ids", "Ids in the duplicate index.", lastStep.footprint().indexedIds())
          .family("live_files", "gauge", "Data files in the table's latest version.")
          .sample("{table=\"enriched\"}", lastStep.footprint().enrichedFiles())
          .sample("{table=\"rejected\"}", lastStep.footprint().rejectedFiles());
    }
    return text.toString();
  }

  /** -1 until both ends are known. */
  private long lag() {
    return state == null || topic == null ? -1 : state.coverage().end().distanceTo(topic.stable());
  }

  private static long liveHeap() {
    return ManagementFactory.getMemoryPoolMXBeans().stream()
        .map(MemoryPoolMXBean::getCollectionUsage)
        .filter(Objects::nonNull)
        .mapToLong(MemoryUsage::getUsed)
        .sum();
  }
}
