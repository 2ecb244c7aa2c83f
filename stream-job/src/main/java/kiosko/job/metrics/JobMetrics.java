package kiosko.job.metrics;

import static kiosko.core.text.Text.format;
import static kiosko.job.metrics.Exposition.label;

import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.lang.management.MemoryUsage;
import java.util.Objects;
import java.util.Optional;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import kiosko.core.kafka.OpenTransaction;
import kiosko.core.kafka.TopicState;
import kiosko.schemas.outcome.Counts;
import kiosko.schemas.outcome.Reason;
import kiosko.spark.plan.PlanNode;
import kiosko.tables.commit.CommitRecord;
import kiosko.tables.commit.CommittedState;
import kiosko.tables.snapshot.DimensionSnapshot;
import org.jspecify.annotations.Nullable;

/** The job's figures in Prometheus's text format, and its health. docs/operations.md lists them. */
public final class JobMetrics implements JobObserver {
  private final LongSupplier epochMillis;
  private final LastMinute recent;
  private JobCondition condition;
  private @Nullable CommittedState state;
  private @Nullable TopicState topic;
  private @Nullable CommitReport lastStep;
  private long shuffledBytes;
  private long timedRecords;
  private double latencySum;

  public JobMetrics(LongSupplier epochMillis) {
    this.epochMillis = epochMillis;
    this.condition =
        JobCondition.of(JobPhase.STARTING, "Taking the lock of --out.", epochMillis.getAsLong());
    this.recent = new LastMinute(epochMillis.getAsLong());
  }

  @Override
  public synchronized void conditionChanged(JobCondition next) {
    condition = next;
  }

  @Override
  public synchronized void resumed(CommitRecord record, DimensionSnapshot snapshot) {
    state = record.state();
  }

  @Override
  public synchronized void planned(PlanNode plan, long bytesShuffledSoFar) {
    shuffledBytes = bytesShuffledSoFar;
  }

  @Override
  public synchronized void topicSeen(TopicState seen) {
    topic = seen;
  }

  @Override
  public synchronized void committed(CommitReport step) {
    long now = epochMillis.getAsLong();
    state = step.record().state();
    lastStep = step;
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

  synchronized JobCondition condition() {
    return condition;
  }

  /** A figure that is not known yet is left out. */
  public synchronized String exposition() {
    long now = epochMillis.getAsLong();
    recent.moveTo(now);
    Exposition text =
        new Exposition()
            .gauge("healthy", "1 if /health answers 200.", condition.phase().isHealthy() ? 1 : 0)
            .gauge(
                "records_per_second",
                "Records committed, over the last 30 to 60 seconds.",
                recent.recordsPerSecond(now))
            .counter(
                "shuffle_bytes_total", "Bytes that Spark has shuffled for this job.", shuffledBytes)
            .gauge(
                "heap_live_bytes",
                "The driver's heap in use after its last collection of each part, or now if it has had none.",
                liveHeap())
            .family(
                "commit_latency_seconds",
                "summary",
                "From a record's Kafka timestamp to its commit.")
            .sample("{quantile=\"0.5\"}", recent.latencySeconds(0.5))
            .sample("{quantile=\"0.99\"}", recent.latencySeconds(0.99))
            .sample("_sum", latencySum)
            .sample("_count", timedRecords);
    addWaiting(text);
    if (state != null && topic != null) {
      text.gauge(
          "lag_offsets",
          "Offsets of the topic that the tables do not cover.",
          state.consumed().end().distanceTo(topic.end()));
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

  private void addWaiting(Exposition text) {
    text.family("waiting_since_seconds", "gauge", "The Unix time at which the job's wait began.");
    condition
        .waiting()
        .ifPresent(
            wait ->
                text.sample("{" + label("state", wait.state()) + "}", wait.sinceMillis() / 1000));
    text.family(
        "held_back_offsets", "gauge", "Offsets behind a transaction that the job waits for.");
    for (OpenTransaction open : condition.transactions()) {
      text.sample(
          format(
              "{%s,%s}",
              label("transactional_id", Objects.toString(open.transactionalId(), "")),
              label("producer_id", Objects.toString(open.producerId(), ""))),
          open.heldBackOffsets());
    }
  }

  private static long liveHeap() {
    long live =
        ManagementFactory.getMemoryPoolMXBeans().stream()
            .filter(pool -> pool.getType() == MemoryType.HEAP)
            .mapToLong(JobMetrics::liveBytes)
            .sum();
    return live > 0 ? live : ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
  }

  /** The old generation, which alone has a usage threshold, may go uncollected for hours. */
  private static long liveBytes(MemoryPoolMXBean pool) {
    long collected =
        Optional.ofNullable(pool.getCollectionUsage()).map(MemoryUsage::getUsed).orElse(0L);
    return collected == 0 && pool.isUsageThresholdSupported()
        ? pool.getUsage().getUsed()
        : collected;
  }
}
