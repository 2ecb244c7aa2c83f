package kiosko.inputs.dimension;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Lists;
import java.util.Optional;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.record.TimestampType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LatestValuesTest {
  @Test
  void recordsThatAreReadAgainChangeNothing() {
    LatestValues values = new LatestValues();
    read(values);
    long bytes = values.bytes();

    read(values);

    assertThat(values.badRecords().count()).isEqualTo(3);
    assertThat(values.rows()).singleElement().matches(row -> row.values()[0].equals("kept"));
    assertThat(values.bytes()).isEqualTo(bytes);
  }

  @ParameterizedTest
  @ValueSource(strings = {"01", "10", "0101", "1010"})
  void aTruncateRemovesTheEarlierRowsWhicheverPartitionIsReadFirst(String partitions) {
    LatestValues values = new LatestValues();
    for (char partition : Lists.charactersOf(partitions)) {
      if (partition == '0') {
        values.put(at(0, 0, 20, "a"), new Object[] {"before"});
        values.truncate(at(0, 1, 20, ""));
        values.put(at(0, 2, 20, "b"), new Object[] {"after"});
      } else {
        values.put(at(1, 0, 10, "c"), new Object[] {"before"});
        values.put(at(1, 1, 10, "d"), new Object[] {"before"});
        values.refuse(at(1, 2, 10, "e"), "bad");
        values.put(at(1, 3, 30, "f"), new Object[] {"after"});
        values.refuse(at(1, 4, 30, "d"), "bad");
      }
    }
    values.forgetDeleted();

    assertThat(values.rows().map(row -> row.values()[0])).containsExactly("after", "after");
    assertThat(values.badRecords())
        .isEqualTo(
            new BadRecords(1, "At partition 1, offset 4, key \"d\": bad. That key has no row."));

    values.truncate(at(0, 3, 40, ""));
    assertThat(values.rows()).isEmpty();
    assertThat(values.bytes()).isZero();
  }

  @Test
  void aRowThatMayBeBeforeOrAfterATruncateIsKeptAndNamedUntilItIsSentAgain() {
    LatestValues values = new LatestValues();
    values.put(at(1, 0, 20, "a"), new Object[] {"tied"});
    values.truncate(at(0, 0, 20, ""));
    values.put(at(1, 1, 20, "b"), new Object[] {"tied"});

    assertThat(values.rows()).hasSize(2);
    assertThat(values.badRecords().count()).isEqualTo(2);
    assertThat(values.badRecords().example()).contains("has the same timestamp");

    values.put(at(1, 2, 21, "a"), new Object[] {"again"});
    assertThat(values.badRecords().count()).isEqualTo(1);
  }

  private static ConsumerRecord<byte[], byte[]> at(
      int partition, long offset, long timestamp, String key) {
    return new ConsumerRecord<>(
        "products",
        partition,
        offset,
        timestamp,
        TimestampType.CREATE_TIME,
        0,
        0,
        key.isEmpty() ? null : key.getBytes(UTF_8),
        new byte[0],
        new RecordHeaders(),
        Optional.empty());
  }

  private static void read(LatestValues values) {
    values.put(at(0, 0, new byte[] {1}), new Object[] {"kept"});
    values.refuse(at(0, 1, new byte[] {1}), "bad");
    values.refuse(at(0, 2, null), "no key");
    values.refuse(at(1, 0, null), "no key");
    values.put(at(1, 1, new byte[] {2}), new Object[] {"gone"});
    values.delete(at(1, 2, new byte[] {2}));
    values.forgetDeleted();
  }

  private static ConsumerRecord<byte[], byte[]> at(int partition, long offset, byte[] key) {
    return new ConsumerRecord<>("products", partition, offset, key, new byte[0]);
  }
}
