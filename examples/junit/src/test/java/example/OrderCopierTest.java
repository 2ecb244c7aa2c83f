package example;

import org.junit.jupiter.api.Test;

import kiosko.simulator.Simulation;

import kiosko.simulator.JobVerdict;

import java.nio.file.Path;

import static org.junit.jupiter.api.Assertions.assertTrue;
import kiosko.simulator.runner.Window;

class OrderCopierTest {
  @Test
  void itCopiesEachOrderExactlyOnce() {
    JobVerdict verdict = Simulation.ofMainClass(OrderCopier.class).output("topic:copied").folder(Path.of("target")).run();

    verdict.assertExactlyOnce();
    assertTrue(verdict.windows().contains(Window.ZOMBIE), verdict.report());
  }
}
