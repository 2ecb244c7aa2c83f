package kiosko.spark.column;

import java.util.Arrays;
import org.apache.spark.sql.catalyst.expressions.XXH64;
import org.apache.spark.sql.execution.vectorized.WritableColumnVector;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/**
 * A value as 64 bits, which are the same whether it comes as an object or in one of Spark's
 * vectors.
 */
public final class ValueHashes {
  private static final long NULL = 0x6A09E667F3BCC909L;
  private static final int REMEMBERED = 1 << 10;

  private ValueHashes() {}

  /** Of a value in the form that Spark's rows hold. */
  public static long of(@Nullable Object value) {
    if (value instanceof UTF8String text) {
      return XXH64.hashUTF8String(text, 0);
    }
    if (value instanceof Decimal decimal) {
      return decimal.precision() <= Decimal.MAX_LONG_DIGITS()
          ? decimal.toUnscaledLong()
          : of(UTF8String.fromBytes(decimal.toJavaBigDecimal().unscaledValue().toByteArray()));
    }
    if (value instanceof Double number) {
      return Double.doubleToLongBits(number);
    }
    if (value instanceof Number number) {
      return number.longValue();
    }
    return value == null ? NULL : (boolean) value ? 1 : 0;
  }

  /**
   * Of the first rows of a vector. A whole number is its own hash. A value in Parquet's dictionary
   * is mostly hashed only once.
   */
  public static long[] of(ColumnVector vector, int rows) {
    ColumnBuffer.Layout layout = ColumnBuffer.Layout.of(vector.dataType());
    long[] hashes = new long[rows];
    boolean hasNull = vector.hasNull();
    if (!(vector instanceof WritableColumnVector read && read.hasDictionary())) {
      fill(hashes, vector, layout, hasNull);
      return hashes;
    }
    int[] ids = read.getDictionaryIds().getInts(0, rows);
    int[] knownIds = new int[REMEMBERED];
    long[] knownHashes = new long[REMEMBERED];
    Arrays.fill(knownIds, -1);
    for (int row = 0; row < rows; row++) {
      if (hasNull && vector.isNullAt(row)) {
        hashes[row] = NULL;
        continue;
      }
      int slot = ids[row] & (REMEMBERED - 1);
      if (knownIds[slot] != ids[row]) {
        knownIds[slot] = ids[row];
        knownHashes[slot] = of(vector, row, layout);
      }
      hashes[row] = knownHashes[slot];
    }
    return hashes;
  }

  /** The commonest layouts have loops of their own, which make no call for each value. */
  private static void fill(
      long[] hashes, ColumnVector vector, ColumnBuffer.Layout layout, boolean hasNull) {
    if (!hasNull && layout == ColumnBuffer.Layout.LONG) {
      System.arraycopy(vector.getLongs(0, hashes.length), 0, hashes, 0, hashes.length);
    } else if (!hasNull && layout == ColumnBuffer.Layout.INT) {
      int[] values = vector.getInts(0, hashes.length);
      Arrays.setAll(hashes, row -> values[row]);
    } else {
      for (int row = 0; row < hashes.length; row++) {
        hashes[row] = hasNull && vector.isNullAt(row) ? NULL : of(vector, row, layout);
      }
    }
  }

  /**
   * Adds a value's bits to a hash of those before it. It ends with SplitMix64's finalizer, since
   * such hashes are summed.
   */
  public static long mix(long hash, long value) {
    long bits = hash * 0x9E3779B97F4A7C15L + value;
    bits = (bits ^ (bits >>> 30)) * 0xBF58476D1CE4E5B9L;
    bits = (bits ^ (bits >>> 27)) * 0x94D049BB133111EBL;
    return bits ^ (bits >>> 31);
  }

  private static long of(ColumnVector vector, int row, ColumnBuffer.Layout layout) {
    return switch (layout) {
      case BOOLEAN -> vector.getBoolean(row) ? 1 : 0;
      case INT -> vector.getInt(row);
      case LONG -> vector.getLong(row);
      case DOUBLE -> Double.doubleToLongBits(vector.getDouble(row));
      case SHORT_DECIMAL, WIDE_DECIMAL -> {
        DecimalType type = (DecimalType) vector.dataType();
        yield of(vector.getDecimal(row, type.precision(), type.scale()));
      }
      case TEXT -> XXH64.hashUTF8String(vector.getUTF8String(row), 0);
      case BINARY -> of(UTF8String.fromBytes(vector.getBinary(row)));
    };
  }
}
