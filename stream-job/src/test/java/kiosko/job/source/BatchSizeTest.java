package kiosko.job.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.InstanceOfAssertFactories.LIST;

import java.util.List;
import kiosko.core.kafka.OffsetRange;
import org.junit.jupiter.api.Test;

class BatchSizeTest {
  private final BatchSize size = new BatchSize(1_000_000, () -> 2);

  @Test
  void aBatchHasAboutTheSameBytesWhateverItsRecordsAndNeverMoreOffsetsThanAllowed() {
    size.observe(10, 10 * (16_384 - 1));
    assertThat(size.offsets()).isEqualTo(32_768);
    size.observe(0, 0);
    assertThat(size.offsets()).isEqualTo(32_768);
    size.observe(10, 500);
    assertThat(size.offsets()).isEqualTo(1_000_000);
    size.observe(1, 1L << 40);
    assertThat(size.offsets()).isEqualTo(1);
  }

  @Test
  void aSmallBatchIsOneTaskAndALargeOneIsSharedEvenlyInWholePartitions() {
    List<OffsetRange> ranges =
        List.of(range(0, 1000), range(1, 2000), range(2, 5000), range(3, 2000));

    size.observe(1, 50);
    assertThat(size.tasks(ranges)).singleElement(LIST).containsExactlyInAnyOrderElementsOf(ranges);
    size.observe(1, 5000);
    assertThat(size.tasks(ranges))
        .containsExactly(
            List.of(range(2, 5000)), List.of(range(1, 2000), range(3, 2000), range(0, 1000)));
    assertThat(size.tasks(List.of(range(7, 90_000)))).hasSize(1);
    assertThat(size.tasks(List.of())).isEmpty();
  }

  private static OffsetRange range(int partition, long offsets) {
    return new OffsetRange(partition, 100, 100 + offsets);
  }
}
