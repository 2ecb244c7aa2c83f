package example;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Path;
import kiosko.simulator.JobVerdict;
import kiosko.simulator.Simulation;
import kiosko.simulator.runner.Window;
import org.junit.jupiter.api.Test;

class OrderCopierTest {
  @Test
  void itCopiesEachOrderExactlyOnce() {
    JobVerdict verdict =
        Simulation.ofMainClass(OrderCopier.class)
            .output("topic:copied")
            .folder(Path.of("target"))
            .run();

    verdict.assertExactlyOnce();
    assertTrue(verdict.windows().contains(Window.ZOMBIE), verdict.report());
  }
}
