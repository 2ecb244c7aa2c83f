package kiosko.spark.column;

import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarArray;
import org.apache.spark.sql.vectorized.ColumnarMap;
import org.apache.spark.unsafe.types.UTF8String;

/** A {@link ColumnBuffer} as Spark's generated code reads it. */
final class BufferVector extends ColumnVector {
  private final ColumnBuffer buffer;

  BufferVector(ColumnBuffer buffer) {
    super(buffer.type());
    this.buffer = buffer;
  }

  @Override
  public boolean isNullAt(int row) {
    return buffer.isNull(row);
  }

  @Override
  public boolean getBoolean(int row) {
    return buffer.number(row) != 0;
  }

  @Override
  public int getInt(int row) {
    return (int) buffer.number(row);
  }

  @Override
  public long getLong(int row) {
    return buffer.number(row);
  }

  @Override
  public double getDouble(int row) {
    return Double.longBitsToDouble(buffer.number(row));
  }

  @Override
  public Decimal getDecimal(int row, int precision, int scale) {
    return buffer.decimal(row);
  }

  @Override
  public UTF8String getUTF8String(int row) {
    return buffer.text(row);
  }

  @Override
  public byte[] getBinary(int row) {
    return buffer.binary(row);
  }

  /** Always true: nulls are not counted, so callers check each row. */
  @Override
  public boolean hasNull() {
    return true;
  }

  @Override
  public int numNulls() {
    throw unused();
  }

  @Override
  public byte getByte(int row) {
    throw unused();
  }

  @Override
  public short getShort(int row) {
    throw unused();
  }

  @Override
  public float getFloat(int row) {
    throw unused();
  }

  @Override
  public ColumnarArray getArray(int row) {
    throw unused();
  }

  @Override
  public ColumnarMap getMap(int row) {
    throw unused();
  }

  @Override
  public ColumnVector getChild(int ordinal) {
    throw unused();
  }

  @Override
  public void close() {}

  private UnsupportedOperationException unused() {
    return new UnsupportedOperationException("A scan of " + type + " has no use for this");
  }
}
