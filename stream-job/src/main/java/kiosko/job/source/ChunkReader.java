package kiosko.job.source;

import static java.util.Objects.requireNonNull;
import static kiosko.core.text.Text.format;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import kiosko.core.kafka.OffsetRange;
import kiosko.job.source.decode.TaskChunk;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/**
 * Reads a task's ranges in order, and decodes each poll into the task's chunk. Kafka's consumer
 * fetches the next records meanwhile.
 */
final class ChunkReader implements PartitionReader<ColumnarBatch> {
  private static final Duration TIMEOUT = Duration.ofSeconds(15);

  private final ConsumerPool pool;
  private final KafkaConsumer<ByteBuffer, ByteBuffer> consumer;
  private final String topic;
  private final Deque<OffsetRange> ranges;
  private final TaskChunk chunk;
  private @Nullable TopicPartition assigned;
  private long position;
  private @Nullable ColumnarBatch decoded;

  ChunkReader(ConsumerPool pool, String topic, List<OffsetRange> ranges, TaskChunk chunk) {
    this.pool = pool;
    this.consumer = pool.take();
    this.topic = topic;
    this.ranges = new ArrayDeque<>(ranges);
    this.chunk = chunk;
  }

  @Override
  public boolean next() {
    while (!ranges.isEmpty()) {
      OffsetRange range = ranges.getFirst();
      List<ConsumerRecord<ByteBuffer, ByteBuffer>> records = poll(range);
      if (position >= range.until()) {
        ranges.removeFirst();
        assigned = null;
      }
      if (!records.isEmpty()) {
        decoded = chunk.fill(records);
        return true;
      }
    }
    return false;
  }

  @Override
  public ColumnarBatch get() {
    return requireNonNull(decoded);
  }

  /** A consumer that did not get to the end may be in any state. */
  @Override
  public void close() {
    if (ranges.isEmpty()) {
      pool.giveBack(consumer);
    } else {
      ConsumerPool.discard(consumer);
    }
  }

  /** Empty if the offsets that it passed held only markers and aborted records. */
  private List<ConsumerRecord<ByteBuffer, ByteBuffer>> poll(OffsetRange range) {
    if (assigned == null) {
      assigned = new TopicPartition(topic, range.partition());
      position = range.from();
      consumer.assign(List.of(assigned));
      consumer.seek(assigned, position);
    }
    List<ConsumerRecord<ByteBuffer, ByteBuffer>> records = consumer.poll(TIMEOUT).records(assigned);
    long reached = consumer.position(assigned);
    if (reached == position) {
      throw new TimeoutException(
          format(
              "Kafka gave nothing from %s of topic %s in %d s", range, topic, TIMEOUT.toSeconds()));
    }
    position = reached;
    int within = records.size();
    while (within > 0 && records.get(within - 1).offset() >= range.until()) {
      within--;
    }
    return records.subList(0, within);
  }
}
