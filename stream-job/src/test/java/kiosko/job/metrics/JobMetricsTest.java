package kiosko.job.metrics;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import kiosko.core.kafka.Offsets;
import kiosko.core.kafka.TopicState;
import kiosko.schemas.outcome.Counts;
import kiosko.tables.commit.CommitRecord;
import kiosko.tables.commit.CommittedState;
import kiosko.tables.commit.ConsumedOffsets;
import kiosko.tables.commit.DuplicateWindow;
import org.junit.jupiter.api.Test;

class JobMetricsTest {
  private long now = 1_000_000;
  private final JobMetrics metrics = new JobMetrics(() -> now);

  @Test
  void quantilesAndTheRateAreOfRecordsInTheLastMinute() {
    SendTimes sent = new SendTimes();
    now += 10_000;
    IntStream.range(0, 100).forEach(i -> sent.add(i < 2 ? now - 200 : now - 50));
    commit(100, sent);

    assertThat(metrics.exposition().lines())
        .contains(
            "kiosko_commit_latency_seconds{quantile=\"0.5\"} 0.05",
            "kiosko_commit_latency_seconds{quantile=\"0.99\"} 0.2",
            "kiosko_records_per_second 10.0");

    now += 60_000;
    assertThat(metrics.exposition().lines())
        .contains(
            "kiosko_commit_latency_seconds{quantile=\"0.99\"} NaN",
            "kiosko_commit_latency_seconds_count 100",
            "kiosko_records_per_second 0.0");
  }

  @Test
  void lagTakesInOpenTransactionsAndAWaitHasItsStateAndStart() {
    commit(10, new SendTimes());
    metrics.topicSeen(new TopicState("t", "id", Offsets.NONE, at(12), at(17)));
    metrics.conditionChanged(JobCondition.of(JobPhase.STALLED, "No progress.", 60_000));

    assertThat(metrics.exposition().lines())
        .contains(
            "kiosko_lag_offsets 7",
            "kiosko_healthy 0",
            "kiosko_waiting_since_seconds{state=\"stalled\"} 60")
        .doesNotContain("kiosko_heap_live_bytes 0");

    metrics.conditionChanged(JobCondition.ADVANCING);
    assertThat(metrics.exposition()).contains("kiosko_healthy 1").doesNotContain("{state=");
  }

  private void commit(long records, SendTimes sent) {
    Counts counts = new Counts(records, 0, 0, 0, 0);
    CommittedState state =
        new CommittedState(
            new ConsumedOffsets("t", "id", "earliest", Offsets.NONE, at(records), List.of()),
            1,
            counts,
            DuplicateWindow.empty(10));
    metrics.committed(
        new CommitReport(
            new CommitRecord(1, 1, 0, now, state),
            counts,
            false,
            Duration.ZERO,
            BatchPreview.NOTHING,
            List.of(sent),
            new CommitReport.Footprint(records, 1, 0)));
  }

  private static Offsets at(long offset) {
    return Offsets.of(Map.of(0, offset));
  }
}
