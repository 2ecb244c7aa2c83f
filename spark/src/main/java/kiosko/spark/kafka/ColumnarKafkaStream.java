package kiosko.spark.kafka;

import static java.util.Comparator.comparingInt;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import kiosko.core.kafka.OffsetRange;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.connector.read.streaming.MicroBatchStream;
import org.apache.spark.sql.connector.read.streaming.Offset;
import org.apache.spark.sql.connector.read.streaming.ReadLimit;
import org.apache.spark.sql.connector.read.streaming.ReportsSourceMetrics;
import org.apache.spark.sql.connector.read.streaming.SupportsTriggerAvailableNow;
import org.apache.spark.sql.kafka010.KafkaBatchInputPartition;
import org.apache.spark.sql.kafka010.KafkaMicroBatchStream;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** The stream of a {@link ColumnarKafkaTable}. All that concerns offsets goes to Spark's own. */
record ColumnarKafkaStream(
    KafkaMicroBatchStream kafka, ColumnarSource source, String startingOffsets)
    implements MicroBatchStream, SupportsTriggerAvailableNow, ReportsSourceMetrics {
  private record Task(List<OffsetRange> ranges) implements InputPartition {}

  private record Readers(ColumnarSource.Reader reader) implements PartitionReaderFactory {
    @Override
    public boolean supportColumnarReads(InputPartition task) {
      return true;
    }

    @Override
    public PartitionReader<ColumnarBatch> createColumnarReader(InputPartition task) {
      return reader.open(((Task) task).ranges());
    }

    @Override
    public PartitionReader<InternalRow> createReader(InputPartition task) {
      throw new UnsupportedOperationException("The scan is columnar");
    }
  }

  @Override
  public InputPartition[] planInputPartitions(Offset start, Offset end) {
    List<OffsetRange> ranges =
        Stream.of(kafka.planInputPartitions(start, end))
            .map(planned -> ((KafkaBatchInputPartition) planned).offsetRange())
            .map(
                range ->
                    new OffsetRange(range.partition(), range.fromOffset(), range.untilOffset()))
            .filter(range -> range.size() > 0)
            .sorted(comparingInt(OffsetRange::partition))
            .toList();
    return source.tasks(ranges).stream().map(Task::new).toArray(InputPartition[]::new);
  }

  @Override
  public PartitionReaderFactory createReaderFactory() {
    return new Readers(source.reader());
  }

  @Override
  public Offset latestOffset(Offset start, ReadLimit unused) {
    return kafka.latestOffset(start, ReadLimit.maxRows(source.awaitNextBatch()));
  }

  @Override
  public Offset latestOffset() {
    return kafka.latestOffset();
  }

  @Override
  public Offset reportLatestOffset() {
    return kafka.reportLatestOffset();
  }

  /** Spark would store these in the checkpoint and read them back, which is slow the first time. */
  @Override
  public Offset initialOffset() {
    return kafka.deserializeOffset(startingOffsets);
  }

  @Override
  public Offset deserializeOffset(String json) {
    return kafka.deserializeOffset(json);
  }

  @Override
  public void prepareForTriggerAvailableNow() {
    kafka.prepareForTriggerAvailableNow();
  }

  @Override
  public Map<String, String> metrics(Optional<Offset> consumed) {
    return kafka.metrics(consumed);
  }

  @Override
  public void commit(Offset end) {
    kafka.commit(end);
  }

  @Override
  public void stop() {
    kafka.stop();
  }

  @Override
  public String toString() {
    return kafka.toString();
  }
}
