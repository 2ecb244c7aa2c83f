package kiosko.simulator.runner;

import com.google.common.base.Splitter;
import java.util.List;
import kiosko.core.failure.RefusedException;
import kiosko.tests.fixture.Fuzz;
import org.junit.jupiter.api.Test;

class FaultFuzzTest {
  @Test
  void aDamagedListOfFaultsIsReadOrRefused() {
    new Fuzz(1, 500, RefusedException.class)
        .text(
            List.of("kill-job,kill-broker", "all", "none, zombie"),
            text -> Fault.parse(Splitter.on(',').splitToList(text), List.of(Fault.values())));
  }
}
