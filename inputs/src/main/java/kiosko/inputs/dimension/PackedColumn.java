package kiosko.inputs.dimension;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import com.google.common.primitives.Bytes;
import com.google.common.primitives.ImmutableIntArray;
import com.google.common.primitives.ImmutableLongArray;
import java.io.Serializable;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.time.Instant;
import java.time.LocalDate;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import kiosko.schemas.value.ValueType;
import org.jspecify.annotations.Nullable;

/**
 * One column of a dimension, in primitive arrays: its values, and for each row the position of its
 * own. The job's writer uses the same arrays, so a dimension is in memory once.
 *
 * @param codes for each row, a position in {@code values}, or {@link #NULL}
 * @param values a day, a microsecond, a short decimal's unscaled value or a double's bits; for a
 *     text or a wide decimal, where its bytes start (32 bits) and their length (32)
 * @param bytes eight more follow the last, so that they can be read as longs
 */
@SuppressWarnings("ArrayRecordComponent") // They never change, and hasSameRows compares them.
public record PackedColumn(ValueType type, int[] codes, long[] values, byte[] bytes)
    implements Serializable {
  public static final int NULL = -1;

  private static final long MICROS_PER_SECOND = 1_000_000;

  /** In the Java class of its type. */
  @Nullable Object get(int row) {
    if (codes[row] == NULL) {
      return null;
    }
    long value = values[codes[row]];
    int start = (int) (value >>> Integer.SIZE);
    return switch (type.kind()) {
      case STRING -> new String(bytes, start, (int) value, UTF_8);
      case INT -> (Object) (int) value;
      case LONG -> (Object) value;
      case DOUBLE -> (Object) Double.longBitsToDouble(value);
      case BOOLEAN -> (Object) (value != 0);
      case DECIMAL ->
          type.isShortDecimal()
              ? BigDecimal.valueOf(value, type.scale())
              : new BigDecimal(new BigInteger(bytes, start, (int) value), type.scale());
      case DATE -> LocalDate.ofEpochDay(value);
      case TIMESTAMP -> Instant.EPOCH.plus(value, ChronoUnit.MICROS);
    };
  }

  int hash(int row) {
    if (codes[row] == NULL) {
      return 0;
    }
    long value = values[codes[row]];
    return holdsBytes()
        ? Hashing.murmur3_32_fixed()
            .hashBytes(bytes, (int) (value >>> Integer.SIZE), (int) value)
            .asInt()
        : Long.hashCode(value * 0x9E3779B97F4A7C15L);
  }

  boolean hasSameValue(int row, PackedColumn other, int otherRow) {
    if (codes[row] == NULL || other.codes[otherRow] == NULL) {
      return codes[row] == other.codes[otherRow];
    }
    long own = values[codes[row]];
    long others = other.values[other.codes[otherRow]];
    int start = (int) (own >>> Integer.SIZE);
    int otherStart = (int) (others >>> Integer.SIZE);
    return holdsBytes()
        ? Arrays.equals(
            bytes, start, start + (int) own, other.bytes, otherStart, otherStart + (int) others)
        : own == others;
  }

  private boolean holdsBytes() {
    return type.kind() == ValueType.Kind.STRING
        || (type.kind() == ValueType.Kind.DECIMAL && !type.isShortDecimal());
  }

  boolean hasSameRows(PackedColumn other) {
    return type.equals(other.type)
        && Arrays.equals(codes, other.codes)
        && Arrays.equals(values, other.values)
        && Arrays.equals(bytes, other.bytes);
  }

  /** Stores each of the first distinct values once. A column with more hardly repeats. */
  static final class Builder {
    private static final int MAX_REMEMBERED = 1 << 16;
    private static final int MAX_REMEMBERED_BYTES = 4 << 20;

    private final ValueType type;
    private final Map<Object, Integer> remembered = new HashMap<>();
    private final ImmutableIntArray.Builder codes = ImmutableIntArray.builder();
    private final ImmutableLongArray.Builder values = ImmutableLongArray.builder();
    private byte[] bytes = {};
    private int usedBytes;
    private int valueCount;

    Builder(ValueType type) {
      this.type = type;
    }

    void add(@Nullable Object value) {
      codes.add(value == null ? NULL : codeOf(value));
    }

    PackedColumn build() {
      return new PackedColumn(
          type,
          codes.build().toArray(),
          values.build().toArray(),
          Arrays.copyOf(bytes, usedBytes + Long.BYTES));
    }

    private int codeOf(Object given) {
      Object value =
          given instanceof BigDecimal number
              ? number.setScale(type.scale(), RoundingMode.UNNECESSARY)
              : given instanceof Instant time ? time.truncatedTo(ChronoUnit.MICROS) : given;
      Integer known = remembered.get(value);
      if (known != null) {
        return known;
      }
      if (valueCount < MAX_REMEMBERED && usedBytes < MAX_REMEMBERED_BYTES) {
        remembered.put(value, valueCount);
      }
      values.add(pack(value));
      return valueCount++;
    }

    private long pack(Object value) {
      return switch (type.kind()) {
        case STRING -> append(((String) value).getBytes(UTF_8));
        case INT, LONG -> ((Number) value).longValue();
        case DOUBLE -> Double.doubleToLongBits((double) value);
        case BOOLEAN -> (boolean) value ? 1 : 0;
        case DECIMAL ->
            type.isShortDecimal()
                ? ((BigDecimal) value).unscaledValue().longValue()
                : append(((BigDecimal) value).unscaledValue().toByteArray());
        case DATE -> ((LocalDate) value).toEpochDay();
        case TIMESTAMP -> micros((Instant) value);
      };
    }

    private static long micros(Instant time) {
      return time.getEpochSecond() * MICROS_PER_SECOND + time.getNano() / 1000;
    }

    private long append(byte[] more) {
      int start = usedBytes;
      usedBytes += more.length;
      bytes = Bytes.ensureCapacity(bytes, usedBytes, usedBytes / 4);
      System.arraycopy(more, 0, bytes, start, more.length);
      return (long) start << Integer.SIZE | more.length;
    }
  }
}
