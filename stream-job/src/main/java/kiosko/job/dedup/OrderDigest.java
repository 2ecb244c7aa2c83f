package kiosko.job.dedup;

import static java.util.stream.Collectors.joining;
import static kiosko.core.text.Text.format;

import java.io.Serializable;
import java.util.stream.IntStream;
import kiosko.spark.column.ColumnBatch;
import kiosko.tables.snapshot.DimensionSnapshot;

/** An order's place and a hash of each field: enough to say where a conflict differs. */
public final class OrderDigest implements Serializable {
  private final int partition;
  private final long offset;
  private final int dimensionsVersion;
  private final long[] hashes;

  /** The batch starts with the pipeline's fields, of which there are that many. */
  public OrderDigest(
      ColumnBatch orders, int row, int fields, int partition, long offset, int dimensionsVersion) {
    this.partition = partition;
    this.offset = offset;
    this.dimensionsVersion = dimensionsVersion;
    this.hashes =
        IntStream.range(0, fields).mapToLong(i -> orders.column(i).hash(row, 0)).toArray();
  }

  /** A field that was added after this order was enriched is no difference. */
  public String differences(OrderDigest conflict, DimensionSnapshot snapshot) {
    return format(
        "%s (see partition %d, offset %d)",
        IntStream.range(0, hashes.length)
            .filter(i -> hashes[i] != conflict.hashes[i])
            .mapToObj(i -> snapshot.pipeline().fields().get(i).name())
            .filter(name -> snapshot.fieldSince().getOrDefault(name, 0) <= dimensionsVersion)
            .collect(joining(", ")),
        partition,
        offset);
  }
}
