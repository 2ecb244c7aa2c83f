package kiosko.producer.send;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Stopwatch;
import com.google.common.base.Ticker;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import kiosko.core.kafka.KafkaConnection;
import kiosko.producer.rate.RateProfile;
import org.junit.jupiter.api.Test;

class ScheduleTest {
  private final AtomicLong nanos = new AtomicLong();
  private final Schedule schedule =
      new Schedule(
          new SendSettings(
              KafkaConnection.to("unused"), "orders", 1, false, RateProfile.steady(100), null),
          Stopwatch.createStarted(
              new Ticker() {
                @Override
                public long read() {
                  return nanos.get();
                }
              }));

  @Test
  void aShortStallIsMadeUpFor() {
    pass(2);

    assertThat(schedule.allowance(0)).isEqualTo(200);
  }

  @Test
  void afterAnOutageTheRateGoesOnWithoutAFloodAndTheShortfallIsKnown() {
    pass(120);
    assertThat(schedule.allowance(1000)).isEqualTo(300);

    pass(1);
    assertThat(schedule.allowance(1300)).isEqualTo(100);
    assertThat(schedule.due()).isEqualTo(12_100);
  }

  private void pass(int seconds) {
    nanos.addAndGet(Duration.ofSeconds(seconds).toNanos());
  }
}
