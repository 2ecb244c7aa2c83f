package kiosko.spark.kafka;

import java.io.Serializable;
import java.util.List;
import kiosko.core.kafka.OffsetRange;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/**
 * What a {@link ColumnarKafkaTable} leaves to its user: how much a batch has, and how it is read.
 */
public interface ColumnarSource {
  /** Reads some ranges in one task. */
  interface Reader extends Serializable {
    PartitionReader<ColumnarBatch> open(List<OffsetRange> ranges);
  }

  StructType columns();

  /**
   * Waits until it is time to look for the next batch, and returns the most offsets that it may
   * have.
   */
  long awaitNextBatch();

  /** A batch's ranges, none empty and in the order of their partitions, shared out among tasks. */
  List<List<OffsetRange>> tasks(List<OffsetRange> ranges);

  Reader reader();
}
