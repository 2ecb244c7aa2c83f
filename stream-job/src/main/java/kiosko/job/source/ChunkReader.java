package kiosko.job.source;

import static java.util.Objects.requireNonNull;
import static kiosko.core.text.Text.format;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import kiosko.core.kafka.OffsetRange;
import kiosko.job.source.decode.TaskChunk;
import kiosko.schemas.wire.RawRecord;
import kiosko.spark.column.ColumnBatch;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/**
 * Reads a task's ranges, and decodes each poll into the task's chunk. Kafka's consumer fetches the
 * next records meanwhile. Small polls are gathered, in the order of their partitions, so a small
 * batch takes one fetch and is one chunk.
 */
final class ChunkReader implements PartitionReader<ColumnarBatch> {
  private static final Duration TIMEOUT = Duration.ofSeconds(15);

  private final ConsumerPool pool;
  private final KafkaConsumer<ByteBuffer, ByteBuffer> consumer;
  private final TaskChunk chunk;
  private final Map<TopicPartition, OffsetRange> unread = new HashMap<>();
  private List<RawRecord> gathered = List.of();
  private @Nullable ColumnarBatch decoded;

  ChunkReader(ConsumerPool pool, String topic, List<OffsetRange> ranges, TaskChunk chunk) {
    this.pool = pool;
    this.consumer = pool.take();
    this.chunk = chunk;
    ranges.forEach(range -> unread.put(new TopicPartition(topic, range.partition()), range));
    consumer.assign(unread.keySet());
    consumer.resume(unread.keySet());
    unread.forEach((partition, range) -> consumer.seek(partition, range.from()));
  }

  @Override
  public boolean next() {
    if (gathered.isEmpty()) {
      gathered = gather();
    }
    decoded = chunk.fill(gathered);
    int count = chunk.get().size();
    gathered = gathered.subList(count, gathered.size());
    return count > 0;
  }

  @Override
  public ColumnarBatch get() {
    return requireNonNull(decoded);
  }

  /** A consumer that did not get to the end may be in any state. */
  @Override
  public void close() {
    if (unread.isEmpty()) {
      pool.giveBack(consumer);
    } else {
      ConsumerPool.discard(consumer);
    }
  }

  /** Empty only at the end. A poll may pass nothing but markers and aborted records. */
  private List<RawRecord> gather() {
    SortedMap<Integer, List<RawRecord>> byPartition = new TreeMap<>();
    int records = 0;
    long bytes = 0;
    while (!unread.isEmpty() && records < ColumnBatch.MAX_ROWS && bytes < ColumnBatch.MAX_BYTES) {
      ConsumerRecords<ByteBuffer, ByteBuffer> polled = consumer.poll(TIMEOUT);
      for (TopicPartition partition : polled.partitions()) {
        long until = requireNonNull(unread.get(partition)).until();
        List<RawRecord> within =
            byPartition.computeIfAbsent(
                partition.partition(), unused -> new ArrayList<>(polled.records(partition).size()));
        for (ConsumerRecord<ByteBuffer, ByteBuffer> record : polled.records(partition)) {
          if (record.offset() < until) {
            RawRecord raw = RawRecord.of(record);
            within.add(raw);
            records++;
            bytes += raw.size();
          }
        }
      }
      advance(polled.nextOffsets());
    }
    List<RawRecord> inOrder = new ArrayList<>(records);
    byPartition.values().forEach(inOrder::addAll);
    return inOrder;
  }

  private void advance(Map<TopicPartition, OffsetAndMetadata> reached) {
    if (reached.isEmpty()) {
      throw new TimeoutException(
          format(
              "Kafka gave nothing from %s in %d s",
              OffsetRange.summarize(List.copyOf(unread.values())), TIMEOUT.toSeconds()));
    }
    reached.forEach(
        (partition, next) -> {
          if (next.offset() >= requireNonNull(unread.get(partition)).until()) {
            unread.remove(partition);
            consumer.pause(List.of(partition));
          }
        });
  }
}
