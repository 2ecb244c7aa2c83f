package kiosko.tables.parquet;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.apache.parquet.bytes.BytesInput;

/** Values in Parquet's plain encoding, in a buffer that grows. */
final class PlainValues {
  private byte[] bytes = new byte[1024];
  private ByteBuffer buffer = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);

  void addInt(int value) {
    reserve(Integer.BYTES).putInt(value);
  }

  void addLong(long value) {
    reserve(Long.BYTES).putLong(value);
  }

  /** The bytes, after their length. */
  void addBinary(byte[] source, int start, int length) {
    reserve(Integer.BYTES + length).putInt(length).put(source, start, length);
  }

  /** A big-endian number, sign-extended to {@code width} bytes. */
  void addWide(byte[] source, int start, int length, int width) {
    reserve(width);
    for (int i = length; i < width; i++) {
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
