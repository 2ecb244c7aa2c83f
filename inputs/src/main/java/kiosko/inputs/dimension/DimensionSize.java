package kiosko.inputs.dimension;

import com.google.common.base.Utf8;
import java.util.function.LongSupplier;
import kiosko.core.Limits;
import kiosko.core.failure.RefusedException;
import kiosko.core.memory.MemoryBudget;
import kiosko.inputs.file.RowFile;
import org.jspecify.annotations.Nullable;

/**
 * Adds up a dimension as it is read, and refuses one that is too large, alone or with the others of
 * its pipeline.
 */
final class DimensionSize {
  // A reload holds two versions, and the second grows by copying. Each has a table of its keys for
  // the join.
  private static final double HEAP_PER_BYTE = 2.75;
  private static final int HEAP_PER_ROW = 200;

  private final MemoryBudget memory;
  private final LongSupplier others;
  private long needOfOthers;
  private long rows;
  private long characters;
  private long bytes;

  /** {@code others} is asked at the first row, by which a topic has been read. */
  DimensionSize(MemoryBudget memory, LongSupplier others) {
    this.others = others;
    this.memory = memory;
  }

  /** Counts a row, and returns whether there is room for it. */
  boolean add(RowFile file, @Nullable Object[] values) {
    needOfOthers = rows == 0 ? others.getAsLong() : needOfOthers;
    rows++;
    for (Object value : values) {
      String text = value instanceof String given ? given : "";
      characters += Long.BYTES + text.length();
      bytes += Long.BYTES + Utf8.encodedLength(text);
    }
    if (rows > Limits.MAX_DIMENSION_ROWS || characters > Limits.MAX_DIMENSION_BYTES) {
      throw new RefusedException(
          "Cannot load %s: it is past the limit for a dimension, %,d rows or %d MB in the columns kept. Keep fewer rows, or list fewer under columns.",
          file.name(), Limits.MAX_DIMENSION_ROWS, Limits.MAX_DIMENSION_BYTES >> 20);
    }
    return need() <= memory.forDimensions();
  }

  /** Call it after the last row. */
  void requireRoom(RowFile file) {
    if (need() > memory.forDimensions()) {
      MemoryBudget enough = MemoryBudget.withDimensions(need());
      throw new RefusedException(
          "Cannot load %s: %s %,d MB of memory, and a heap of %,d MB has %,d for dimensions. Give Kiosko a machine or container of %d GB, or set KIOSKO_JAVA_OPTS=-Xmx%dg, or list fewer columns.",
          file.name(),
          needOfOthers == 0 ? "it needs" : "with all else that the dimensions hold, it needs",
          need() >> 20,
          memory.heap() >> 20,
          memory.forDimensions() >> 20,
          gigabytes(enough.machine()),
          gigabytes(enough.heap()));
    }
  }

  /** The heap that this dimension alone needs. */
  long ownNeed() {
    return (long) (HEAP_PER_BYTE * (double) bytes) + HEAP_PER_ROW * rows;
  }

  private long need() {
    return needOfOthers + ownNeed();
  }

  /** Rounded up, with room for the part of a heap that Java keeps to itself. */
  private static long gigabytes(long bytes) {
    return ((bytes + bytes / 64) >> 30) + 1;
  }
}
