package kiosko.job.source.decode;

import static java.nio.charset.StandardCharsets.UTF_8;
import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.format;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import kiosko.core.Limits;
import kiosko.core.text.Utf8Text;
import kiosko.schemas.value.BadValueException;
import org.apache.avro.Schema;

/** Reads Avro's binary encoding in place, checking each length against the bytes left. */
final class AvroCursor {
  private static final VarHandle LITTLE_ENDIAN_LONG =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
  private static final VarHandle LITTLE_ENDIAN_INT =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);

  private final byte[] bytes;
  private final int end;
  private int position;

  AvroCursor(byte[] bytes, int start, int end) {
    this.bytes = bytes;
    this.position = start;
    this.end = end;
  }

  long readLong() {
    long zigzag = 0;
    for (int shift = 0; shift < Long.SIZE; shift += 7) {
      byte next = bytes[take(1)];
      zigzag |= (long) (next & 0x7F) << shift;
      if (next >= 0) {
        return (zigzag >>> 1) ^ -(zigzag & 1);
      }
    }
    throw new BadValueException("a number runs past ten bytes");
  }

  int readInt() {
    long value = readLong();
    if (value != (int) value) {
      throw new BadValueException(value + " is too large for an Avro int");
    }
    return (int) value;
  }

  boolean readBoolean() {
    byte value = bytes[take(1)];
    if (value != 0 && value != 1) {
      throw new BadValueException(value + " is not a boolean");
    }
    return value == 1;
  }

  double readDouble() {
    return Double.longBitsToDouble((long) LITTLE_ENDIAN_LONG.get(bytes, take(Double.BYTES)));
  }

  float readFloat() {
    return Float.intBitsToFloat((int) LITTLE_ENDIAN_INT.get(bytes, take(Float.BYTES)));
  }

  String readString() {
    int start = takeText();
    return new String(bytes, start, position - start, UTF_8);
  }

  /** Passes the text to {@link FieldColumn#text}, and returns its result. */
  Object readString(FieldColumn column) {
    int start = takeText();
    return column.text(bytes, start, position - start);
  }

  private int takeText() {
    int start = take(readLong());
    if (!Utf8Text.isWellFormed(bytes, start, position)) {
      throw new BadValueException("a text is not valid UTF-8");
    }
    return start;
  }

  byte[] readBytes(long length) {
    int start = take(length);
    return Arrays.copyOfRange(bytes, start, position);
  }

  /** The branch of a union, or the symbol of an enum. */
  int readIndex(int choices) {
    long index = readLong();
    if (index < 0 || index >= choices) {
      throw new BadValueException(
          format("it picks choice %d where the schema has %d", index, choices));
    }
    return (int) index;
  }

  void skip(Schema schema, int depth) {
    if (depth > Limits.MAX_NESTING) {
      throw new BadValueException(
          "the record is nested deeper than the limit of " + Limits.MAX_NESTING);
    }
    switch (schema.getType()) {
      case NULL -> {}
      case BOOLEAN -> readBoolean();
      case INT -> readInt();
      case LONG -> readLong();
      case FLOAT -> take(Float.BYTES);
      case DOUBLE -> take(Double.BYTES);
      case STRING, BYTES -> take(readLong());
      case FIXED -> take(schema.getFixedSize());
      case ENUM -> readIndex(schema.getEnumSymbols().size());
      case UNION -> skip(schema.getTypes().get(readIndex(schema.getTypes().size())), depth);
      case RECORD -> schema.getFields().forEach(member -> skip(member.schema(), depth + 1));
      case ARRAY, MAP -> skipBlocks(schema, depth);
    }
  }

  private void skipBlocks(Schema collection, int depth) {
    boolean map = collection.getType() == Schema.Type.MAP;
    for (long count = readBlockCount(); count != 0; count = readBlockCount()) {
      // If one item takes no bytes, as a null does, neither do the rest of the block.
      for (int before = -1; count > 0 && position != before; count--) {
        before = position;
        if (map) {
          take(readLong());
        }
        skip(map ? collection.getValueType() : collection.getElementType(), depth + 1);
      }
    }
  }

  /** Goes through the blocks of an array or a map. {@code readItem} moves past one item. */
  void forEachItem(Runnable readItem) {
    for (long count = readBlockCount(); count != 0; count = readBlockCount()) {
      for (long item = 0; item < count; item++) {
        readItem.run();
      }
    }
  }

  private long readBlockCount() {
    long count = readLong();
    if (count < 0) {
      count = -count;
      readLong();
    }
    if (count < 0 || count > remaining()) {
      throw new BadValueException(
          format("it declares %,d items, but only %d bytes are left", count, remaining()));
    }
    return count;
  }

  void requireEnd() {
    if (remaining() > 0) {
      throw new BadValueException(counted(remaining(), "byte") + " left over after the last field");
    }
  }

  private int remaining() {
    return end - position;
  }

  /** Moves past some bytes, and returns where they start. */
  private int take(long length) {
    int start = position;
    if (length < 0 || length > remaining()) {
      throw new BadValueException(
          format(
              "the record ends too soon: a field needs %s, and %d are left",
              counted(length, "byte"), remaining()));
    }
    position += (int) length;
    return start;
  }
}
