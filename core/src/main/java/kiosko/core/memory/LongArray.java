package kiosko.core.memory;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.LongBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import kiosko.core.failure.Causes;
import kiosko.core.failure.RunFailedException;

/** An array of longs, at first all zero, on the heap or in a temporary file. Not thread-safe. */
public final class LongArray implements AutoCloseable {
  private static final int SEGMENT_BITS = 27;
  private static final int SEGMENT = 1 << SEGMENT_BITS;

  private final long length;
  private final List<Mapping> mappings = new ArrayList<>();
  private LongBuffer[] segments;

  /** It is on the heap if it takes at most {@code heapBytes}. */
  public LongArray(long length, long heapBytes) {
    this.length = length;
    this.segments = new LongBuffer[(int) (length >> SEGMENT_BITS) + 1];
    if (length * Long.BYTES <= heapBytes) {
      Arrays.setAll(segments, i -> LongBuffer.allocate(lengthOf(i)));
    } else {
      map();
    }
  }

  public long length() {
    return length;
  }

  public long get(long index) {
    return segments[(int) (index >> SEGMENT_BITS)].get((int) index & (SEGMENT - 1));
  }

  public void set(long index, long value) {
    segments[(int) (index >> SEGMENT_BITS)].put((int) index & (SEGMENT - 1), value);
  }

  @Override
  public void close() {
    // A later use then throws, and does not crash the JVM.
    segments = new LongBuffer[0];
    mappings.forEach(Mapping::close);
    mappings.clear();
  }

  /** The file has no name once it is mapped, so not even a kill leaves it behind. */
  private void map() {
    try (FileChannel file =
        FileChannel.open(
            Files.createTempFile("kiosko-", ".longs"),
            StandardOpenOption.READ,
            StandardOpenOption.WRITE,
            StandardOpenOption.DELETE_ON_CLOSE)) {
      // A full disk then shows here, and not as a fault in the middle of a store.
      for (ByteBuffer zeros = ByteBuffer.allocate(1 << 16);
          file.position() < length * Long.BYTES; ) {
        file.write(zeros.clear());
      }
      for (int i = 0; i < segments.length; i++) {
        Mapping mapping =
            Mapping.of(
                file,
                FileChannel.MapMode.READ_WRITE,
                (long) i * SEGMENT * Long.BYTES,
                (long) lengthOf(i) * Long.BYTES);
        mappings.add(mapping);
        segments[i] = mapping.bytes().asLongBuffer();
      }
    } catch (IOException e) {
      throw new RunFailedException(
          e,
          "Cannot keep %,d MB in the temporary folder %s: %s.",
          (length * Long.BYTES) >> 20,
          System.getProperty("java.io.tmpdir"),
          Causes.reason(e));
    }
  }

  private int lengthOf(int segment) {
    return (int) Math.min(SEGMENT, length - (long) segment * SEGMENT);
  }
}
