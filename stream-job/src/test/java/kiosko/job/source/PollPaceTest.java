package kiosko.job.source;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import kiosko.core.time.Time;
import org.junit.jupiter.api.Test;

class PollPaceTest {
  private long nanos;
  private final PollPace pace =
      new PollPace(
          new Time() {
            @Override
            public long nanos() {
              return nanos;
            }

            @Override
            public void sleep(Duration duration) {
              nanos += duration.toNanos();
            }

            @Override
            public Instant instant() {
              throw new UnsupportedOperationException();
            }

            @Override
            public Repeating repeat(String name, Duration interval, Runnable task) {
              throw new UnsupportedOperationException();
            }
          });

  @Test
  void batchesAreATenthOfASecondApartAndAQuietTopicIsAskedLessOften() {
    assertThat(millisToNextPoll()).isZero();
    pace.found();
    assertThat(millisToNextPoll()).isEqualTo(100);
    assertThat(millisToNextPoll()).isEqualTo(10);

    nanos += Duration.ofSeconds(2).toNanos();
    assertThat(millisToNextPoll()).isZero();
    assertThat(millisToNextPoll()).isEqualTo(100);
    pace.found();
    nanos += Duration.ofMillis(70).toNanos();
    assertThat(millisToNextPoll()).isEqualTo(30);
    assertThat(millisToNextPoll()).isEqualTo(10);
  }

  private long millisToNextPoll() {
    long before = nanos;
    pace.awaitNextPoll();
    return Duration.ofNanos(nanos - before).toMillis();
  }
}
