package kiosko.spark.column;

import java.io.Serializable;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;
import kiosko.inputs.dimension.PackedColumn;
import kiosko.schemas.value.ValueType;
import kiosko.spark.row.SparkTypes;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.expressions.XXH64;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.unsafe.Platform;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/**
 * The values of one column, in primitive arrays. A value is either a number or a run of bytes, as
 * {@link Layout} says. Rows may be set in any order, and set again.
 */
public final class ColumnBuffer implements Serializable {
  /** How the values of a Spark type are held. */
  public enum Layout {
    /** As 0 or 1. */
    BOOLEAN,
    /** Also a date's days. */
    INT,
    /** Also a timestamp's microseconds. */
    LONG,
    /** As its bits. */
    DOUBLE,
    /** Of up to 18 digits, as its unscaled value. */
    SHORT_DECIMAL,
    /** As the bytes of its unscaled value, big-endian. */
    WIDE_DECIMAL,
    TEXT,
    BINARY;

    static Layout of(DataType type) {
      if (type instanceof BinaryType) {
        return BINARY;
      }
      ValueType value = SparkTypes.valueType(type).orElseThrow();
      return switch (value.kind()) {
        case BOOLEAN -> BOOLEAN;
        case INT, DATE -> INT;
        case LONG, TIMESTAMP -> LONG;
        case DOUBLE -> DOUBLE;
        case DECIMAL -> value.isShortDecimal() ? SHORT_DECIMAL : WIDE_DECIMAL;
        case STRING -> TEXT;
      };
    }

    public boolean isBytes() {
      return this == TEXT || this == BINARY || this == WIDE_DECIMAL;
    }
  }

  private final DataType type;
  private final Layout layout;
  // A number, or where the bytes start and their length.
  private long[] values = {};
  private boolean[] nulls = {};
  private byte[] bytes = new byte[Long.BYTES];
  private int usedBytes;

  public ColumnBuffer(DataType type) {
    this.type = type;
    this.layout = Layout.of(type);
  }

  /** A dimension's values, without a copy. They must not be changed. */
  public static ColumnBuffer sharing(PackedColumn column) {
    ColumnBuffer buffer = new ColumnBuffer(SparkTypes.of(column.type()));
    buffer.values = column.values();
    buffer.nulls = new boolean[buffer.values.length];
    buffer.bytes = column.bytes();
    return buffer;
  }

  public DataType type() {
    return type;
  }

  public Layout layout() {
    return layout;
  }

  public int capacity() {
    return values.length;
  }

  /** Makes room for this many rows, and keeps those that are set. */
  public void reserve(int rows) {
    if (rows > values.length) {
      values = Arrays.copyOf(values, rows);
      nulls = Arrays.copyOf(nulls, rows);
    }
  }

  /** Frees the bytes of all rows, which must be set again before they are read. */
  public void clear() {
    usedBytes = 0;
  }

  public int usedBytes() {
    return usedBytes;
  }

  public void setNull(int row) {
    nulls[row] = true;
  }

  public void setNumber(int row, long number) {
    nulls[row] = false;
    values[row] = number;
  }

  public void setBytes(int row, byte[] source, int start, int length) {
    int target = allocate(row, length);
    System.arraycopy(source, start, bytes, target, length);
  }

  /** If it returns false, the row must be set again. */
  public boolean setIfAscii(int row, char[] text, int start, int length) {
    int target = allocate(row, length);
    int bits = 0;
    for (int i = 0; i < length; i++) {
      bits |= text[start + i];
      bytes[target + i] = (byte) text[start + i];
    }
    return bits < 0x80;
  }

  /** Takes a value in the form that Spark's rows hold. */
  public void set(int row, @Nullable Object value) {
    if (value == null) {
      setNull(row);
      return;
    }
    switch (layout) {
      case BOOLEAN -> setNumber(row, (boolean) value ? 1 : 0);
      case INT, LONG -> setNumber(row, ((Number) value).longValue());
      case DOUBLE -> setNumber(row, Double.doubleToLongBits((double) value));
      case SHORT_DECIMAL -> setNumber(row, ((Decimal) value).toUnscaledLong());
      case WIDE_DECIMAL ->
          set(row, ((Decimal) value).toJavaBigDecimal().unscaledValue().toByteArray());
      case TEXT -> setText(row, (UTF8String) value);
      case BINARY -> set(row, (byte[]) value);
    }
  }

  public void copy(int row, InternalRow source, int ordinal) {
    if (source.isNullAt(ordinal)) {
      setNull(row);
      return;
    }
    switch (layout) {
      case BOOLEAN -> setNumber(row, source.getBoolean(ordinal) ? 1 : 0);
      case INT -> setNumber(row, source.getInt(ordinal));
      case LONG -> setNumber(row, source.getLong(ordinal));
      case DOUBLE -> setNumber(row, Double.doubleToLongBits(source.getDouble(ordinal)));
      case SHORT_DECIMAL, WIDE_DECIMAL -> {
        if (source instanceof UnsafeRow && layout == Layout.WIDE_DECIMAL) {
          // Such a row holds the same bytes, in the way that it holds a text.
          setText(row, source.getUTF8String(ordinal));
        } else {
          DecimalType decimal = (DecimalType) type;
          set(row, source.getDecimal(ordinal, decimal.precision(), decimal.scale()));
        }
      }
      case TEXT -> setText(row, source.getUTF8String(ordinal));
      case BINARY -> set(row, source.getBinary(ordinal));
    }
  }

  /** Gives the rows after this one, up to {@code until}, its value. They share its bytes. */
  public void repeat(int row, int until) {
    for (int next = row + 1; next < until; next++) {
      values[next] = values[row];
      nulls[next] = nulls[row];
    }
  }

  public void copy(int row, ColumnBuffer source, int sourceRow) {
    if (source.isNull(sourceRow)) {
      setNull(row);
    } else if (layout.isBytes()) {
      setBytes(row, source.bytes, source.start(sourceRow), source.length(sourceRow));
    } else {
      setNumber(row, source.number(sourceRow));
    }
  }

  /** As SQL orders two values, neither of which is null. */
  public int compare(int row, ColumnBuffer other, int otherRow) {
    return switch (layout) {
      case TEXT, BINARY ->
          Arrays.compareUnsigned(
              bytes,
              start(row),
              start(row) + length(row),
              other.bytes,
              other.start(otherRow),
              other.start(otherRow) + other.length(otherRow));
      case WIDE_DECIMAL -> decimal(row).compare(other.decimal(otherRow));
      // Adding zero makes negative zero positive.
      case DOUBLE ->
          Double.compare(
              Double.longBitsToDouble(values[row]) + 0.0,
              Double.longBitsToDouble(other.values[otherRow]) + 0.0);
      case BOOLEAN, INT, LONG, SHORT_DECIMAL -> Long.compare(values[row], other.values[otherRow]);
    };
  }

  public boolean isNull(int row) {
    return nulls[row];
  }

  public long number(int row) {
    return values[row];
  }

  /** Holds every row's bytes. Eight more follow the last, so that they can be read as longs. */
  public byte[] bytes() {
    return bytes;
  }

  public int start(int row) {
    return (int) (values[row] >>> Integer.SIZE);
  }

  public int length(int row) {
    return (int) values[row];
  }

  /** Shares this buffer's bytes. */
  public UTF8String text(int row) {
    return UTF8String.fromBytes(bytes, start(row), length(row));
  }

  public byte[] binary(int row) {
    return Arrays.copyOfRange(bytes, start(row), start(row) + length(row));
  }

  public Decimal decimal(int row) {
    DecimalType decimal = (DecimalType) type;
    return layout == Layout.SHORT_DECIMAL
        ? Decimal.createUnsafe(values[row], decimal.precision(), decimal.scale())
        : Decimal.apply(
            new BigDecimal(new BigInteger(bytes, start(row), length(row)), decimal.scale()),
            decimal.precision(),
            decimal.scale());
  }

  /** In the form that Spark's rows hold. A text shares this buffer's bytes. */
  public @Nullable Object get(int row) {
    if (nulls[row]) {
      return null;
    }
    return switch (layout) {
      case BOOLEAN -> (Object) (values[row] != 0);
      case INT -> (Object) (int) values[row];
      case LONG -> (Object) values[row];
      case DOUBLE -> (Object) Double.longBitsToDouble(values[row]);
      case SHORT_DECIMAL, WIDE_DECIMAL -> decimal(row);
      case TEXT -> text(row);
      case BINARY -> binary(row);
    };
  }

  /** Values that are equal in SQL have the same hash, and so has every null. */
  public long hash(int row, long seed) {
    if (nulls[row]) {
      return XXH64.hashInt(0, ~seed);
    }
    if (layout.isBytes()) {
      return XXH64.hashUnsafeBytes(
          bytes, (long) Platform.BYTE_ARRAY_OFFSET + start(row), length(row), seed);
    }
    boolean isNegativeZero = layout == Layout.DOUBLE && values[row] == Long.MIN_VALUE;
    return XXH64.hashLong(isNegativeZero ? 0 : values[row], seed);
  }

  private void set(int row, byte[] whole) {
    setBytes(row, whole, 0, whole.length);
  }

  private void setText(int row, UTF8String text) {
    int target = allocate(row, text.numBytes());
    text.writeToMemory(bytes, (long) Platform.BYTE_ARRAY_OFFSET + target);
  }

  private int allocate(int row, int length) {
    int start = usedBytes;
    usedBytes = Math.addExact(start, length);
    if (usedBytes > bytes.length - Long.BYTES) {
      bytes = Arrays.copyOf(bytes, Math.addExact(usedBytes, usedBytes / 2 + Long.BYTES));
    }
    setNumber(row, (long) start << Integer.SIZE | length);
    return start;
  }
}
