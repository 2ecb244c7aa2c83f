package kiosko.inputs.dimension;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static kiosko.core.text.Text.format;

import com.google.common.collect.Iterables;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import kiosko.core.text.Text;
import kiosko.inputs.file.RowFile.Line;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/**
 * The last value of each key of a topic. A record that cannot be read leaves its key's value as it
 * was.
 */
final class LatestValues {
  private static final int BYTES_PER_KEY = 200;
  private static final int BYTES_PER_VALUE = 56;
  private static final int OFFSET_BITS = 47;

  /**
   * A key's last record, and its row, which after a bad record is that of an earlier one.
   *
   * @param row null after a delete
   * @param bytes includes the key and its fault
   */
  private record Entry(
      long number, long timestamp, @Nullable Line row, long rowTimestamp, long bytes) {}

  private record Truncate(long number, long timestamp) {
    boolean isIn(int partition) {
      return partitionOf(number) == partition;
    }
  }

  private final Map<ByteBuffer, Entry> entries = new LinkedHashMap<>();
  private final Map<ByteBuffer, String> faults = new LinkedHashMap<>();
  private final Set<ByteBuffer> deleted = new HashSet<>();
  private final Map<Integer, Long> lastOffsetsWithoutKey = new HashMap<>();
  // The last in each partition.
  private final Map<Integer, Truncate> truncates = new HashMap<>();
  private BadRecords withoutKey = BadRecords.NONE;
  private long bytes;

  /** A row's number holds its partition and its offset. */
  static String locate(long number) {
    return format(
        "partition %d, offset %d", partitionOf(number), number & ((1L << OFFSET_BITS) - 1));
  }

  void put(ConsumerRecord<byte[], byte[]> record, @Nullable Object[] values) {
    replace(record, new Line(numberOf(record), values), record.timestamp(), null);
  }

  void delete(ConsumerRecord<byte[], byte[]> record) {
    replace(record, null, 0, null);
  }

  /**
   * Removes the rows before a truncate. Debezium writes it to one partition, so in the others the
   * timestamps decide. It also holds for the records that are read later.
   */
  void truncate(ConsumerRecord<byte[], byte[]> record) {
    Truncate known = truncates.get(record.partition());
    if (known != null && known.number >= numberOf(record)) {
      return;
    }
    truncates.put(record.partition(), new Truncate(numberOf(record), record.timestamp()));
    for (ByteBuffer key : List.copyOf(entries.keySet())) {
      Entry entry = requireNonNull(entries.get(key));
      if (isTruncated(entry.number, entry.timestamp)) {
        entries.remove(key);
        faults.remove(key);
        deleted.remove(key);
        bytes -= entry.bytes;
      } else {
        store(key, entry.number, entry.timestamp, entry.row, entry.rowTimestamp, faults.get(key));
      }
    }
  }

  void refuse(ConsumerRecord<byte[], byte[]> record, String why) {

    if (record.key() == null) {
      // A failed read is repeated.
      if (record.offset() > lastOffsetsWithoutKey.getOrDefault(record.partition(), -1L)) {
        lastOffsetsWithoutKey.put(record.partition(), record.offset());
        withoutKey =
            new BadRecords(
                withoutKey.count() + 1, format("At %s, %s.", locate(numberOf(record)), why));
      }
      return;
    }
    ByteBuffer key = ByteBuffer.wrap(record.key());
    Entry earlier = entries.get(key);
    replace(
        record,
        earlier == null ? null : earlier.row,
        earlier == null ? 0 : earlier.rowTimestamp,
        describe(key, numberOf(record), why));
  }

  /**
   * Call it once every partition is read to its end: no older record of a deleted key can come
   * then.
   */
  void forgetDeleted() {
    for (ByteBuffer key : deleted) {
      bytes -= requireNonNull(entries.remove(key)).bytes;
    }
    deleted.clear();
  }

  Stream<Line> rows() {
    return entries.values().stream().map(Entry::row).filter(Objects::nonNull);
  }

  boolean hasFaultWith(String words) {
    return faults.values().stream().anyMatch(fault -> fault.contains(words));
  }

  long bytes() {
    return bytes;
  }

  BadRecords badRecords() {
    return new BadRecords(
        faults.size() + withoutKey.count(),
        faults.isEmpty()
            ? withoutKey.example()
            : withOutcome(requireNonNull(Iterables.getLast(faults.keySet()))));
  }

  private String withOutcome(ByteBuffer faultyKey) {
    return faults.get(faultyKey)
        + (requireNonNull(entries.get(faultyKey)).row == null
            ? " That key has no row."
            : " That key keeps its earlier row.");
  }

  private static String describe(ByteBuffer key, long number, String why) {
    return format(
        "At %s, key %s: %s.", locate(number), Text.quoted(UTF_8.decode(key.duplicate())), why);
  }

  private void replace(
      ConsumerRecord<byte[], byte[]> record,
      @Nullable Line row,
      long rowTimestamp,
      @Nullable String fault) {
    ByteBuffer key = ByteBuffer.wrap(record.key());
    Entry earlier = entries.get(key);
    // A key moves when partitions are added, and offsets then cannot say which record is the last.
    boolean isOlder =
        earlier != null
            && partitionOf(earlier.number) != record.partition()
            && earlier.timestamp > record.timestamp();
    if (!isOlder && !isTruncated(numberOf(record), record.timestamp())) {
      store(key, numberOf(record), record.timestamp(), row, rowTimestamp, fault);
    }
  }

  private void store(
      ByteBuffer key,
      long number,
      long timestamp,
      @Nullable Line given,
      long rowTimestamp,
      @Nullable String givenFault) {
    Line row = given == null || isTruncated(given.number(), rowTimestamp) ? null : given;
    String fault =
        givenFault == null && row != null && tiesWithTruncate(number, timestamp)
            ? describe(
                key,
                number,
                "a truncate in another partition has the same timestamp, and may have removed the row")
            : givenFault;
    Entry entry = new Entry(number, timestamp, row, rowTimestamp, bytesOf(key, row, fault));
    Entry earlier = entries.put(key, entry);
    bytes += entry.bytes - (earlier == null ? 0 : earlier.bytes);
    faults.remove(key);
    deleted.remove(key);
    if (fault != null) {
      faults.put(key, fault);
    } else if (row == null) {
      deleted.add(key);
    }
  }

  private boolean isTruncated(long number, long timestamp) {
    return !truncates.isEmpty()
        && truncates.values().stream()
            .anyMatch(
                each ->
                    each.isIn(partitionOf(number))
                        ? number < each.number
                        : timestamp < each.timestamp);
  }

  private boolean tiesWithTruncate(long number, long timestamp) {
    return !truncates.isEmpty()
        && truncates.values().stream()
            .anyMatch(each -> !each.isIn(partitionOf(number)) && timestamp == each.timestamp);
  }

  private static int partitionOf(long number) {
    return (int) (number >>> OFFSET_BITS);
  }

  private static long numberOf(ConsumerRecord<?, ?> record) {
    return (long) record.partition() << OFFSET_BITS | record.offset();
  }

  private static long bytesOf(ByteBuffer key, @Nullable Line row, @Nullable String fault) {
    long size = (long) BYTES_PER_KEY + key.capacity() + (fault == null ? 0 : fault.length());
    for (Object value : row == null ? new Object[0] : row.values()) {
      size += BYTES_PER_VALUE + (value instanceof String text ? text.length() : 0);
    }
    return size;
  }
}
