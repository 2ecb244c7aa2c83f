package kiosko.job.dedup;

import static java.util.stream.Collectors.joining;
import static kiosko.core.text.Text.format;

import java.io.Serializable;
import java.util.Arrays;
import java.util.stream.IntStream;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.spark.column.ColumnBatch;
import kiosko.tables.snapshot.DimensionSnapshot;

/** An order's place and a hash of each field: enough to say where a conflict differs. */
public final class OrderDigest implements Serializable {
  private final int partition;
  private final long offset;
  private final int dimensionsVersion;
  private final long[] hashes;

  public OrderDigest(int fields, int partition, long offset, int dimensionsVersion) {
    this.partition = partition;
    this.offset = offset;
    this.dimensionsVersion = dimensionsVersion;
    this.hashes = new long[fields];
  }

  /** Takes one of the order's rows, in any order. The batch starts with the pipeline's fields. */
  public void add(ColumnBatch orders, int row, Pipeline pipeline) {
    int index = pipeline.itemOrdinal();
    long item =
        index < 0 || orders.column(index).isNull(row) ? 0 : orders.column(index).number(row);
    for (int i = 0; i < hashes.length; i++) {
      hashes[i] +=
          item == 0 || pipeline.fields().get(i).isOfItem() ? orders.column(i).hash(row, item) : 0;
    }
  }

  /** Adds rows that were read apart, unless they are of another record. */
  OrderDigest plus(OrderDigest other) {
    if (other.partition == partition && other.offset == offset) {
      Arrays.setAll(hashes, i -> hashes[i] + other.hashes[i]);
    }
    return this;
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
