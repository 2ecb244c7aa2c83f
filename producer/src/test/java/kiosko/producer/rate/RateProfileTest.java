package kiosko.producer.rate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.LongRange;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RateProfileTest {
  @ParameterizedTest
  @CsvSource({
    "STEADY,30,3000",
    "RAMP,30,750",
    "RAMP,120,9000",
    "BURST,6,3000",
    "BURST,60,6000",
    "DAILY,30,3000",
    "DAILY,15,736.06"
  })
  void eachShapeHasSoManyOrdersDue(RateProfile.Shape shape, double seconds, double due) {
    assertThat(new RateProfile(100, shape, 60).dueBy(seconds)).isCloseTo(due, within(0.01));
  }

  @Property(seed = "1", tries = 300)
  void anOrdersTimeIsWhenItFallsDue(
      @ForAll RateProfile.Shape shape, @ForAll @LongRange(max = 10_000_000) long orders) {
    RateProfile rateProfile = new RateProfile(250, shape, 45);

    assertThat(rateProfile.dueBy(rateProfile.secondsUntil(orders)))
        .isCloseTo((double) orders, within(0.5));
  }
}
