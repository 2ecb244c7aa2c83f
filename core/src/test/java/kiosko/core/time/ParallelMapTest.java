package kiosko.core.time;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ParallelMapTest {

  @Test
  void resultsComeInOrderAndNoMapperIsShared() {
    Stream<Integer> results =
        ParallelMap.of(
            IntStream.range(0, 200_000).boxed(),
            item -> item % 3000,
            () -> {
              AtomicInteger last = new AtomicInteger(-1);
              return item -> last.getAndSet(item) < item ? item : -1;
            });

    assertThat(results.toList()).isEqualTo(IntStream.range(0, 200_000).boxed().toList());
  }

  @ParameterizedTest
  @CsvSource({"0, 1, read", "50001, 50000, map", "50000, 50001, read", "90000, 7, map"})
  void theEarlierFailureFollowsTheResultsBeforeIt(int ofReading, int ofMapping, String first) {
    List<Integer> taken = new ArrayList<>();
    Stream<Integer> results =
        ParallelMap.of(
            Stream.iterate(0, item -> item + 1).map(failingAt(ofReading, "read")),
            item -> 1,
            () -> failingAt(ofMapping, "map"));

    assertThatThrownBy(() -> results.forEach(taken::add)).hasMessage(first);
    assertThat(taken).hasSize(Math.min(ofReading, ofMapping));
  }

  @Test
  void onlyAFewLargeItemsAreReadAhead() {
    AtomicInteger read = new AtomicInteger();

    assertThat(
            ParallelMap.of(
                    Stream.generate(read::incrementAndGet), item -> 8 << 20, () -> item -> item)
                .findFirst())
        .contains(1);
    assertThat(read).hasValueLessThan(10);
  }

  private static Function<Integer, Integer> failingAt(int bad, String message) {
    return item -> {
      if (item == bad) {
        throw new IllegalStateException(message);
      }
      return item;
    };
  }
}
