package kiosko.joinlab;

import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import kiosko.joinlab.Comparison.Totals;
import org.junit.jupiter.api.Test;

class ComparisonTest {
  @Test
  void aGroupThatIsACentOffOrAbsentFromOneRunDiffers() {
    Totals ten = new Totals(1, new BigDecimal("10.00"));
    Comparison.Run one =
        run(Map.of(List.of("Lima"), ten, List.of("Cali"), ten, List.of("Quito"), ten));
    Comparison.Run other =
        run(Map.of(List.of("Lima"), ten, List.of("Cali"), new Totals(1, new BigDecimal("10.01"))));

    assertThat(Comparison.of(false, List.of(one, one, other), List.of("city")).differing())
        .isEqualTo(2);
  }

  private static Comparison.Run run(Map<List<Object>, Totals> result) {
    return new Comparison.Run("any", 1, null, null, result);
  }
}
