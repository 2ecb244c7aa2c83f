package kiosko.job.source;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.stream.LongStream;
import kiosko.core.time.Time;
import kiosko.tests.fixture.SkippedTime;
import org.junit.jupiter.api.Test;

class PollPaceTest {
  private final Time time = new SkippedTime();
  private final PollPace pace = new PollPace(time);

  @Test
  void batchesAreATenthOfASecondApartAndAQuietTopicIsAskedLessOften() {
    assertThat(millisToNextPoll()).isZero();
    pace.found();
    assertThat(millisToNextPoll()).isEqualTo(100);
    assertThat(millisToNextPoll()).isEqualTo(10);
    pace.found();
    time.sleep(Duration.ofMillis(70));
    assertThat(millisToNextPoll()).isEqualTo(20);

    time.sleep(Duration.ofSeconds(2));
    assertThat(millisToNextPoll()).isZero();
    assertThat(millisToNextPoll()).isEqualTo(100);
  }

  @Test
  void afterALullAFewBatchesMayFollowEachOtherAtOnce() {
    time.sleep(Duration.ofSeconds(2));
    pace.awaitNextPoll();

    assertThat(
            LongStream.range(0, 6)
                .map(
                    batch -> {
                      pace.found();
                      return millisToNextPoll();
                    }))
        .containsExactly(10L, 10L, 10L, 70L, 100L, 100L);
  }

  private long millisToNextPoll() {
    long before = time.nanos();
    pace.awaitNextPoll();
    return Duration.ofNanos(time.nanos() - before).toMillis();
  }
}
