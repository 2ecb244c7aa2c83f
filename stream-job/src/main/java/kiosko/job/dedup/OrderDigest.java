package kiosko.job.dedup;

import static java.util.stream.Collectors.joining;
import static kiosko.core.text.Text.format;

import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import kiosko.schemas.value.Field;
import kiosko.spark.row.InternalRows;
import kiosko.spark.row.SparkTypes;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.unsafe.types.UTF8String;

/** An enriched order's place and a hash of each field: enough to say where a conflict differs. */
public final class OrderDigest implements Serializable {
  private final int partition;
  private final long offset;
  private final int dimensionsVersion;
  private final long[] hashes;

  /** The row starts with the fields, and has partition, offset and version from {@code origin}. */
  public OrderDigest(InternalRow row, List<Field> fields, int origin) {
    this.partition = row.getInt(origin);
    this.offset = row.getLong(origin + 1);
    this.dimensionsVersion = row.getInt(origin + 2);
    this.hashes = IntStream.range(0, fields.size()).mapToLong(i -> hash(row, fields, i)).toArray();
  }

  /** A field that was added after this order was enriched is no difference. */
  public String differences(InternalRow other, List<Field> fields, Map<String, Integer> since) {
    return format(
        "%s (see partition %d, offset %d)",
        IntStream.range(0, fields.size())
            .filter(i -> hashes[i] != hash(other, fields, i))
            .mapToObj(i -> fields.get(i).name())
            .filter(name -> since.getOrDefault(name, 0) <= dimensionsVersion)
            .collect(joining(", ")),
        partition,
        offset);
  }

  private static long hash(InternalRow row, List<Field> fields, int i) {
    return row.isNullAt(i)
        ? 0
        : InternalRows.hash(
            UTF8String.fromString(SparkTypes.text(row, i, fields.get(i).type())), 1);
  }
}
