package kiosko.job.source.decode;

import static java.nio.charset.StandardCharsets.UTF_8;

import kiosko.schemas.avro.AvroTime;
import kiosko.schemas.value.Conversion;
import kiosko.schemas.value.ValueType;
import kiosko.schemas.value.ValueType.Kind;
import kiosko.schemas.wire.JsonScalars;
import kiosko.spark.column.ColumnBuffer;
import kiosko.spark.column.ColumnBuffer.Layout;
import kiosko.spark.row.SparkTypes;
import org.jspecify.annotations.Nullable;

/**
 * One field's column, while a chunk is decoded. A reader offers it a primitive, and gets back what
 * to leave in the record's row: {@link #STORED} if the value plainly fits, and otherwise the value
 * as an object, which {@link #finish} converts once the whole record has been read.
 */
final class FieldColumn implements JsonScalars {
  private static final Object STORED = new Object();

  private final Conversion conversion;
  private final ValueType type;
  private final ColumnBuffer buffer;
  private final Layout layout;
  private int firstRow;
  private int row;

  FieldColumn(Conversion conversion, ColumnBuffer buffer) {
    this.conversion = conversion;
    this.type = conversion.field().type();
    this.buffer = buffer;
    this.layout = buffer.layout();
  }

  /** To the first row of the next record. */
  void moveTo(int next) {
    firstRow = next;
    row = next;
  }

  @Override
  public void moveToItem(int index) {
    row = firstRow + index;
  }

  /** The bytes are valid UTF-8. */
  Object text(byte[] bytes, int start, int length) {
    if (layout != Layout.TEXT || length == 0) {
      return new String(bytes, start, length, UTF_8);
    }
    buffer.setBytes(row, bytes, start, length);
    return STORED;
  }

  @Override
  public Object text(char[] chars, int start, int length) {
    if (layout == Layout.TEXT && length > 0 && buffer.setIfAscii(row, chars, start, length)) {
      return STORED;
    }
    long number =
        layout == Layout.SHORT_DECIMAL
            ? conversion.unscaled(chars, start, length)
            : conversion.micros(chars, start, length);
    return number == Conversion.NOT_PLAIN ? new String(chars, start, length) : store(number);
  }

  @Override
  public Object whole(long value) {
    boolean fits = type.kind() == Kind.LONG || (type.kind() == Kind.INT && value == (int) value);
    return fits ? store(value) : (Object) value;
  }

  Object real(double value) {
    if (layout == Layout.DOUBLE && Double.isFinite(value)) {
      return store(Double.doubleToRawLongBits(value));
    }
    long unscaled =
        layout == Layout.SHORT_DECIMAL ? conversion.unscaled(value) : Conversion.NOT_PLAIN;
    return unscaled == Conversion.NOT_PLAIN ? (Object) value : store(unscaled);
  }

  Object time(long count, long microsPerUnit, AvroTime time) {
    long micros =
        type.kind() == Kind.TIMESTAMP && microsPerUnit > 0
            ? Conversion.micros(count, microsPerUnit)
            : Conversion.NOT_PLAIN;
    return micros == Conversion.NOT_PLAIN ? time.read(count) : store(micros);
  }

  /**
   * Takes what the reader left for this field. Throws {@link BadValueException} if it does not fit.
   */
  @SuppressWarnings("ReferenceEquality")
  void finish(@Nullable Object value) {
    if (value != STORED) {
      buffer.set(row, SparkTypes.internal(type, conversion.applyNullable(value)));
    }
  }

  private Object store(long number) {
    buffer.setNumber(row, number);
    return STORED;
  }
}
