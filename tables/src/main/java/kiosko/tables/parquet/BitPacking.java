package kiosko.tables.parquet;

import com.google.common.primitives.Ints;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.column.values.bitpacking.BytePacker;
import org.apache.parquet.column.values.bitpacking.Packer;

/** Small numbers in Parquet's hybrid of run lengths and packed bits. */
final class BitPacking {
  static final int GROUP = 8;
  // So that a run's header is one byte, as in the files of Parquet's own writer.
  private static final int GROUPS_IN_A_RUN = 63;

  private BitPacking() {}

  /** {@code values} must have room to fill up the last group of eight. */
  static BytesInput hybrid(int[] values, int count, int width) {
    if (count > 0 && Arrays.equals(values, 0, count - 1, values, 1, count)) {
      byte[] littleEndian = Ints.toByteArray(Integer.reverseBytes(values[0]));
      BytesInput value = BytesInput.from(littleEndian, 0, (width + 7) / 8);
      return BytesInput.concat(BytesInput.fromUnsignedVarInt(count << 1), value);
    }
    byte[] packed = packed(values, count, width);
    int runBytes = GROUPS_IN_A_RUN * width;
    ByteBuffer runs = ByteBuffer.allocate(packed.length + packed.length / runBytes + 1);
    for (int start = 0; start < packed.length; start += runBytes) {
      int length = Math.min(runBytes, packed.length - start);
      runs.put((byte) (((length / width) << 1) | 1)).put(packed, start, length);
    }
    return BytesInput.from(runs.array(), 0, runs.position());
  }

  static byte[] packed(int[] values, int count, int width) {
    int groups = (count + GROUP - 1) / GROUP;
    Arrays.fill(values, count, groups * GROUP, 0);
    BytePacker packer = Packer.LITTLE_ENDIAN.newBytePacker(width);
    byte[] packed = new byte[groups * width];
    for (int group = 0; group < groups; group++) {
      packer.pack8Values(values, group * GROUP, packed, group * width);
    }
    return packed;
  }
}
