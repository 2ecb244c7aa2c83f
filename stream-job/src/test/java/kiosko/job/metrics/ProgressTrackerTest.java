package kiosko.job.metrics;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import kiosko.core.kafka.OffsetRange;
import kiosko.core.kafka.Offsets;
import kiosko.core.kafka.OpenTransaction;
import kiosko.core.kafka.TopicState;
import kiosko.tables.storage.JobWait;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ProgressTrackerTest {
  private long now = 1_000_000;
  private final ProgressTracker tracker = new ProgressTracker(() -> now);

  @BeforeEach
  void startStreaming() {
    tracker.covered(at(10));
    tracker.streaming("Working on a batch.");
  }

  @Test
  void anIdleJobIsHealthyAndOneThatLagsWithoutNewOffsetsSaysWhatItIsDoing() {
    seeAfter(Duration.ofHours(1), 10);
    seeAfter(Duration.ofHours(1), 17);
    long since = now;
    assertThat(tracker.condition()).isEqualTo(JobCondition.ADVANCING);

    String reason = "No progress, with 7 offsets to read. Working on a batch.";
    seeAfter(Duration.ofMinutes(4), 17);
    assertThat(tracker.condition().waiting()).contains(new JobWait("running", reason, since));
    seeAfter(Duration.ofMinutes(2), 17);
    assertThat(tracker.condition().waiting()).contains(new JobWait("stalled", reason, since));

    tracker.covered(at(11));
    assertThat(tracker.condition()).isEqualTo(JobCondition.ADVANCING);
  }

  @Test
  void recoveriesAndChangesOfDimensionsDoNotResetTheStallClock() {
    long progress = tracker.progressCount();
    for (int change = 0; change < 20; change++) {
      tracker.begin(JobPhase.RECOVERING, "Opening the tables.");
      tracker.covered(at(10));
      tracker.streaming("Working on a batch.");
      seeAfter(Duration.ofSeconds(20), 17);
    }

    assertThat(tracker.condition().phase()).isEqualTo(JobPhase.STALLED);
    assertThat(tracker.progressCount()).isEqualTo(progress);
  }

  @Test
  void aMinuteWithNothingToReadSeparatesTwoFailures() {
    long progress = tracker.progressCount();
    seeAfter(Duration.ofSeconds(5), 10);
    assertThat(tracker.progressCount()).isEqualTo(progress);

    seeAfter(Duration.ofMinutes(1), 10);
    assertThat(tracker.progressCount()).isGreaterThan(progress);
  }

  @Test
  void anOutageIsShownFromItsFirstFailureUntilOffsetsAreCommitted() {
    long since = now;
    for (int attempt = 0; attempt < 3; attempt++) {
      tracker.attemptFailed(JobPhase.WAITING_FOR_REGISTRY, "Unavailable.");
      tracker.streaming("Working on a batch.");
      seeAfter(Duration.ofSeconds(1), 17);
    }
    assertThat(tracker.condition().waiting())
        .contains(new JobWait("waiting for registry", "Unavailable.", since));

    tracker.covered(at(17));
    assertThat(tracker.condition()).isEqualTo(JobCondition.ADVANCING);
  }

  @Test
  void aTransactionIsOverdueOnceItsProducerFallsSilentOrAfterFiveMinutes() {
    OverdueTransactions live = new OverdueTransactions();
    for (int second = 0; second < 300; second += 5) {
      assertThat(live.among(open(10, second), second * 1000L)).isEmpty();
    }
    assertThat(live.among(open(10, 300), 300_000)).hasSize(1);

    OverdueTransactions dead = new OverdueTransactions();
    assertThat(dead.among(open(10, 1), 0)).isEmpty();
    assertThat(dead.among(open(12, 1), 9_000)).isEmpty();
    assertThat(dead.among(open(12, 1), 18_000)).isEmpty();
    assertThat(dead.among(open(12, 1), 19_000))
        .extracting(OpenTransaction::startedMillis)
        .containsExactly(9_000L);
  }

  private static List<OpenTransaction> open(long from, long lastSequence) {
    return List.of(
        new OpenTransaction(7L, null, null, lastSequence, List.of(new OffsetRange(0, from, 20))));
  }

  private void seeAfter(Duration time, long end) {
    now += time.toMillis();
    tracker.topicSeen(new TopicState("t", "id", Offsets.NONE, at(end), at(end)));
  }

  private static Offsets at(long offset) {
    return Offsets.of(Map.of(0, offset));
  }
}
