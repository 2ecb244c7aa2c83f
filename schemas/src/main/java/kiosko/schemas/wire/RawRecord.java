package kiosko.schemas.wire;

import java.nio.ByteBuffer;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/**
 * A record as Kafka has it. Its buffers are on the heap.
 *
 * @param timestamp in milliseconds, or {@link #NOT_KEPT}
 * @param size of its key and its value; kept, since asking the buffers later misses the cache
 */
public record RawRecord(
    int partition,
    long offset,
    long timestamp,
    @Nullable ByteBuffer key,
    @Nullable ByteBuffer value,
    Iterable<Header> headers,
    int size) {
  /** It was rejected by a release that kept neither its timestamp nor its headers. */
  public static final long NOT_KEPT = Long.MIN_VALUE;

  public RawRecord(
      int partition,
      long offset,
      long timestamp,
      @Nullable ByteBuffer key,
      @Nullable ByteBuffer value,
      Iterable<Header> headers) {
    this(
        partition,
        offset,
        timestamp,
        key,
        value,
        headers,
        (key == null ? 0 : key.remaining()) + (value == null ? 0 : value.remaining()));
  }

  public static RawRecord of(ConsumerRecord<ByteBuffer, ByteBuffer> record) {
    return new RawRecord(
        record.partition(),
        record.offset(),
        record.timestamp(),
        record.key(),
        record.value(),
        record.headers());
  }

  public static RawRecord ofBytes(ConsumerRecord<byte[], byte[]> record) {
    return new RawRecord(
        record.partition(),
        record.offset(),
        record.timestamp(),
        wrap(record.key()),
        wrap(record.value()),
        record.headers());
  }

  /** A record with no key and no headers. */
  public static RawRecord ofValue(byte @Nullable [] value) {
    return new RawRecord(0, 0, 0, null, wrap(value), List.of());
  }

  public static @Nullable ByteBuffer wrap(byte @Nullable [] part) {
    return part == null ? null : ByteBuffer.wrap(part);
  }

  public byte @Nullable [] copyOfKey() {
    return copyOf(key);
  }

  public byte @Nullable [] copyOfValue() {
    return copyOf(value);
  }

  private static byte @Nullable [] copyOf(@Nullable ByteBuffer part) {
    if (part == null) {
      return null;
    }
    byte[] bytes = new byte[part.remaining()];
    part.get(part.position(), bytes);
    return bytes;
  }
}
