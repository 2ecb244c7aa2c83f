package kiosko.job.source;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import kiosko.core.kafka.OffsetRange;
import org.junit.jupiter.api.Test;

class BatchSizeTest {
  private final BatchSize size = new BatchSize(1000, 10_000);

  @Test
  void itShrinksForLargeRecordsSettlesAndGrowsBackForSmallOnes() {
    assertThat(size.adjust(batch(1000), 1000, Map.of(0, 100L))).isFalse();

    assertThat(size.adjust(batch(1000), 100, Map.of(0, 10_000L))).isTrue();
    assertThat(size.offsets()).isEqualTo(80);
    assertThat(size.adjust(batch(80), 80, Map.of(0, 8_000L))).isFalse();
    assertThat(size.adjust(batch(2), 2, Map.of(0, 200L))).as("caught up").isFalse();

    assertThat(size.adjust(batch(80), 80, Map.of(0, 80L))).isTrue();
    assertThat(size.offsets()).isEqualTo(1000);
  }

  @Test
  void aBusyPartitionGetsMostOfTheBytesAndAQuietOneAnEvenShare() {
    assertThat(
            size.maxBytesByPartition(
                List.of(new OffsetRange(0, 0, 900), new OffsetRange(1, 0, 100))))
        .isEqualTo(Map.of(0, 9_000L, 1, 5_000L));
  }

  private static List<OffsetRange> batch(long offsets) {
    return List.of(new OffsetRange(0, 0, offsets));
  }
}
