package kiosko.simulator.output;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class StretchCountsTest {
  @Test
  void aResentOrderIsDoubledWhereOthersAre() {
    StretchCounts counts = new StretchCounts(3);
    counts.addResentRow(0, 7, 1);
    counts.addResend(0, 7);
    counts.addRow(1, 1);
    counts.addResend(1, 7);
    counts.addResentRow(1, 8, 1);
    counts.addResend(2, 8);

    assertThat(counts.damage(true))
        .extracting(Damage.InStretch::doubled)
        .containsExactly(0L, 3L, 0L);
  }
}
