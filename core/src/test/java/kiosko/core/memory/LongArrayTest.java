package kiosko.core.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.api.Test;

class LongArrayTest {
  @Test
  void oneInAFileStartsAsZerosAndCannotBeUsedOnceClosed() {
    LongArray array = new LongArray(100_001, 0);
    array.set(100_000, -7);

    assertThat(List.of(array.get(0), array.get(99_999), array.get(100_000)))
        .containsExactly(0L, 0L, -7L);

    array.close();
    assertThatThrownBy(() -> array.get(0)).isInstanceOf(IndexOutOfBoundsException.class);
  }
}
