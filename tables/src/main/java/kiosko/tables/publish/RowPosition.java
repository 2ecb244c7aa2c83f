package kiosko.tables.publish;

import java.io.Serializable;

/**
 * A row's place in the order in which {@code enriched} is published. Its component names are a
 * stored format.
 */
public record RowPosition(long sequence, int partition, long offset, int item)
    implements Comparable<RowPosition>, Serializable {
  public static final RowPosition START = endOf(0);

  /** After every row of that commit. */
  public static RowPosition endOf(long sequence) {
    return new RowPosition(sequence, Integer.MAX_VALUE, 0, 0);
  }

  /** The last commit that has no row after this. */
  public long lastWholeCommit() {
    return equals(endOf(sequence)) ? sequence : sequence - 1;
  }

  public boolean follows(RowPosition other) {
    return compareTo(other) > 0;
  }

  @Override
  public int compareTo(RowPosition other) {
    if (sequence != other.sequence) {
      return Long.compare(sequence, other.sequence);
    }
    if (partition != other.partition) {
      return Integer.compare(partition, other.partition);
    }
    return offset != other.offset
        ? Long.compare(offset, other.offset)
        : Integer.compare(item, other.item);
  }
}
