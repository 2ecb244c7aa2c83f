package kiosko.job.source;

import com.google.common.collect.ImmutableMap;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Map;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;
import kiosko.core.kafka.BoundedConsumer;
import kiosko.core.kafka.KafkaConnection;
import kiosko.core.kafka.RangeReader;
import kiosko.spark.column.ColumnBatch;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.serialization.ByteBufferDeserializer;

/** An executor's idle consumers, which keep their connections from one batch to the next. */
final class ConsumerPool implements Serializable {
  private static final Map<String, Object> TUNING =
      ImmutableMap.<String, Object>builder()
          .putAll(KafkaSource.TIMEOUTS)
          // Only records that exist are asked for, and a fetch past them would hold up the next.
          .put("fetch.max.wait.ms", 1)
          .put("receive.buffer.bytes", -1)
          .put("fetch.max.bytes", 16 << 20)
          .buildOrThrow();

  private record Idle(UUID pool, KafkaConsumer<ByteBuffer, ByteBuffer> consumer) {}

  private static final Queue<Idle> IDLE = new ConcurrentLinkedQueue<>();

  private final UUID id = UUID.randomUUID();
  private final KafkaConnection kafka;

  ConsumerPool(KafkaConnection kafka) {
    this.kafka = kafka;
  }

  /** Closes those of earlier pools, since nothing tells an executor that a query has ended. */
  KafkaConsumer<ByteBuffer, ByteBuffer> take() {
    for (Idle idle = IDLE.poll(); idle != null; idle = IDLE.poll()) {
      if (idle.pool.equals(id)) {
        return idle.consumer;
      }
      discard(idle.consumer);
    }
    Map<String, Object> config = RangeReader.config(kafka, TUNING, IsolationLevel.READ_COMMITTED);
    config.put("max.poll.records", ColumnBatch.MAX_ROWS);
    // An interceptor could change or drop records.
    config.remove("interceptor.classes");
    return new BoundedConsumer<>(config, new ByteBufferDeserializer());
  }

  void giveBack(KafkaConsumer<ByteBuffer, ByteBuffer> consumer) {
    IDLE.add(new Idle(id, consumer));
  }

  static void discard(KafkaConsumer<ByteBuffer, ByteBuffer> consumer) {
    consumer.close(CloseOptions.timeout(Duration.ZERO));
  }
}
