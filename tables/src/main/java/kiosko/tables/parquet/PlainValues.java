package kiosko.tables.parquet;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import kiosko.spark.column.ColumnBuffer;
import org.apache.parquet.bytes.BytesInput;

/** Values in Parquet's plain encoding, in a buffer that grows. */
final class PlainValues {
  private byte[] bytes = new byte[1024];
  private ByteBuffer buffer = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);

  void add(ColumnBuffer values, int row) {
    switch (values.layout()) {
      case INT -> reserve(Integer.BYTES).putInt((int) values.number(row));
      case LONG, DOUBLE, SHORT_DECIMAL -> reserve(Long.BYTES).putLong(values.number(row));
      case TEXT, BINARY -> {
        int length = values.length(row);
        reserve(Integer.BYTES + length)
            .putInt(length)
            .put(values.bytes(), values.start(row), length);
      }
      case WIDE_DECIMAL -> addWide(values.bytes(), values.start(row), values.length(row));
      case BOOLEAN -> throw new IllegalArgumentException("Booleans are packed as bits");
    }
  }

  /** A big-endian number, sign-extended to the width of the column. */
  private void addWide(byte[] source, int start, int length) {
    reserve(ParquetColumns.WIDE_DECIMAL_BYTES);
    for (int i = length; i < ParquetColumns.WIDE_DECIMAL_BYTES; i++) {
      buffer.put((byte) (source[start] >> 7));
    }
    buffer.put(source, start, length);
  }

  boolean holdsBinary(int position, byte[] source, int start, int length) {
    int first = position + Integer.BYTES;
    return buffer.getInt(position) == length
        && Arrays.equals(bytes, first, first + length, source, start, start + length);
  }

  int size() {
    return buffer.position();
  }

  /** Valid until the next change. */
  BytesInput bytes() {
    return BytesInput.from(bytes, 0, size());
  }

  void clear() {
    buffer.clear();
  }

  private ByteBuffer reserve(int more) {
    if (buffer.remaining() < more) {
      bytes = Arrays.copyOf(bytes, 2 * size() + more);
      buffer = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).position(size());
    }
    return buffer;
  }
}
