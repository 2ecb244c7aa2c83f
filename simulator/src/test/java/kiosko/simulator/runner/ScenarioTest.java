package kiosko.simulator.runner;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import kiosko.producer.generate.Catalog;
import kiosko.producer.generate.DataSet;
import kiosko.producer.generate.Dirt;
import kiosko.producer.rate.RateProfile;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ScenarioTest {
  @ParameterizedTest
  @CsvSource({
    "    ,    ,      , 1000, 50",
    "4000,    ,      , 4000, 200",
    "    ,    , PT4S , 1000, 250",
    "    , 300, PT10S, 3000, 300",
    "2000, 300, PT10S, 2000, 300"
  })
  void whatTheUserLeavesOpenFollowsFromTheRest(
      Long orders, Double rate, Duration duration, long sent, double plannedRate) {
    List<Fault> faults = List.of(Fault.KILL_JOB);
    Scenario scenario =
        Scenario.plan(
            DataSet.of(7, Catalog.KIOSKO, Dirt.NONE),
            null,
            faults,
            null,
            new Scenario.Pacing(
                orders, rate == null ? null : RateProfile.steady(rate), duration, false),
            new Scenario.Defaults(1000, Duration.ofSeconds(10)));

    assertThat(scenario.orders()).isEqualTo(sent);
    assertThat(scenario.rate().rate()).isEqualTo(plannedRate);
    assertThat(scenario.faults()).isEqualTo(PlannedFault.schedule(faults, sent, 7));
  }
}
