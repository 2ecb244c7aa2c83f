package kiosko.core.kafka;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.serialization.Deserializer;

/**
 * A consumer whose polls are limited by bytes. Kafka limits only a fetch, which is compressed and
 * may hold gigabytes of records.
 */
public final class BoundedConsumer<P> extends KafkaConsumer<P, P> {
  private static final long BYTES_PER_POLL = 8L << 20;

  private final CountingDeserializer<P> values;

  public BoundedConsumer(Map<String, Object> config, Deserializer<P> parts) {
    this(config, parts, new CountingDeserializer<>(parts));
  }

  private BoundedConsumer(
      Map<String, Object> config, Deserializer<P> keys, CountingDeserializer<P> values) {
    super(config, keys, values);
    this.values = values;
  }

  /** Ends with the record that passes the limit. */
  @Override
  public ConsumerRecords<P, P> poll(Duration timeout) {
    values.bytes = 0;
    return super.poll(timeout);
  }

  /**
   * When a deserializer throws, a poll returns the records before that one, and the next tries it
   * again.
   */
  private static final class CountingDeserializer<P> implements Deserializer<P> {
    private final Deserializer<P> parts;
    long bytes;

    CountingDeserializer(Deserializer<P> parts) {
      this.parts = parts;
    }

    @Override
    public P deserialize(String topic, Headers headers, ByteBuffer value) {
      if (bytes > BYTES_PER_POLL) {
        throw new SerializationException("This record is left for the next poll");
      }
      bytes += value.remaining();
      return parts.deserialize(topic, headers, value);
    }

    @Override
    public P deserialize(String topic, byte[] value) {
      return parts.deserialize(topic, value);
    }
  }
}
