package kiosko.job.publish;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import com.google.common.collect.Streams;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import kiosko.tables.publish.OutputRecord;
import kiosko.tables.publish.Publisher;
import kiosko.tables.publish.RowPosition;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RecordSorterTest {
  @ParameterizedTest
  @ValueSource(longs = {0, 3 << 20, Long.MAX_VALUE})
  void recordsComeBackInOrderFromTheHeapAndFromDisk(long heapBytes) throws IOException {
    Random random = new Random(heapBytes);
    try (RecordSorter sorter = new RecordSorter(heapBytes)) {
      for (int runLength : new int[] {1, 500, 7}) {
        List<OutputRecord> ordered =
            IntStream.range(0, 3000).mapToObj(i -> record(i, random)).toList();
        List<List<OutputRecord>> runs = new ArrayList<>(Lists.partition(ordered, runLength));
        Collections.shuffle(runs, random);
        sorter.clear();
        for (OutputRecord record : Iterables.concat(runs)) {
          sorter.add(record.row(), record.key(), record.value());
        }

        Publisher.Step step = sorter.sorted();

        assertThat(step.rows()).isEqualTo(3000);
        assertThat(Streams.stream(step.records()).map(RecordSorterTest::summary).toList())
            .isEqualTo(ordered.stream().map(RecordSorterTest::summary).toList());
      }
    }
  }

  private static OutputRecord record(int number, Random random) {
    byte[] value = new byte[number % 1000 == 5 ? 2 << 20 : random.nextInt(2000)];
    random.nextBytes(value);
    return new OutputRecord(
        new RowPosition(1 + number / 900, number / 300 % 3, number / 2, number % 2),
        number % 5 == 0 ? null : new byte[number % 3],
        value);
  }

  private static String summary(OutputRecord record) {
    return record.row() + Arrays.toString(record.key()) + Arrays.hashCode(record.value());
  }
}
