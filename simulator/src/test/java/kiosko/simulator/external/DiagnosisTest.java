package kiosko.simulator.external;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import kiosko.core.time.Time;
import kiosko.simulator.output.Damage;
import kiosko.simulator.proxy.JobTraffic;
import kiosko.simulator.runner.Fault;
import kiosko.simulator.runner.FaultEvent;
import kiosko.simulator.runner.Window;
import org.junit.jupiter.api.Test;

class DiagnosisTest {
  private static final List<FaultEvent> EVENTS =
      List.of(
          event(Fault.PAUSE_JOB, Window.PAUSED),
          event(Fault.ADD_PARTITIONS, Window.PARTITIONS_ADDED),
          event(Fault.KILL_JOB, Window.AFTER_WRITE));

  @Test
  void aLossAtOneFaultIsBlamedOnIt() {
    assertThat(causes(lost(0), lost(0), lost(40), lost(0)))
        .containsExactly("It lost 40 orders when it was killed just after it wrote.");
  }

  @Test
  void damageThatGoesOnAfterTheLastFaultIsBlamedOnNone() {
    assertThat(causes(lost(10), lost(14), lost(7), lost(9)))
        .containsExactly("It lost 40 orders that no fault accounts for.");
    assertThat(causes(doubled(1000), doubled(1000), doubled(1000), doubled(1000)))
        .containsExactly("It wrote 4,000 extra copies that no fault accounts for.");
  }

  @Test
  void aFaultThatAddsMuchToSuchDamageIsNamedToo() {
    assertThat(causes(lost(10), lost(10), lost(300), lost(10)))
        .containsExactly(
            "It lost 30 orders that no fault accounts for.",
            "It lost 300 orders when it was killed just after it wrote.");
  }

  @Test
  void aLossThatBeginsWithNewPartitionsIsBlamedOnThem() {
    assertThat(causes(lost(0), lost(50), lost(200), lost(200)))
        .containsExactly("It lost 450 orders when it was given new partitions.");
  }

  @Test
  void aRestartFromFarBackIsBlamedForAllThatItDoubles() {
    assertThat(causes(doubled(1000), doubled(1000), doubled(500), doubled(0)))
        .containsExactly("It wrote 2,500 extra copies when it was killed just after it wrote.");
  }

  @Test
  void doublesNearAKillOfTheProducerAreBlamedOnAFaultOfTheJob() {
    List<FaultEvent> events =
        List.of(
            event(Fault.ZOMBIE, Window.ZOMBIE),
            event(Fault.KILL_PRODUCER, null),
            event(Fault.KILL_JOB, Window.AFTER_WRITE));

    assertThat(causes(events, doubled(500), doubled(8), doubled(0), doubled(0)))
        .containsExactly(
            "It wrote 508 extra copies when it was woken from a freeze after a second copy had taken over.");
    assertThat(causes(events, doubled(0), doubled(300), doubled(1000), doubled(0)))
        .containsExactly("It wrote 1,300 extra copies when it was killed just after it wrote.");
    assertThat(causes(events, doubled(0), doubled(0), doubled(400), doubled(3)))
        .containsExactly("It wrote 403 extra copies when it was killed just after it wrote.");
  }

  private static List<String> causes(Damage.InStretch... stretches) {
    return causes(EVENTS, stretches);
  }

  private static List<String> causes(List<FaultEvent> events, Damage.InStretch... stretches) {
    Damage damage = new Damage(List.of(stretches), 0, 0, 0, List.of(), false);
    return Diagnosis.of(damage, "order", events, new JobTraffic(null, Time.SYSTEM)).stream()
        .map(Cause::sentence)
        .toList();
  }

  private static Damage.InStretch lost(long count) {
    return new Damage.InStretch(1000, count, 0);
  }

  private static Damage.InStretch doubled(long count) {
    return new Damage.InStretch(1000, 0, count);
  }

  private static FaultEvent event(Fault fault, Window window) {
    return new FaultEvent(fault, "", window, Duration.ZERO, 0, null, null);
  }
}
