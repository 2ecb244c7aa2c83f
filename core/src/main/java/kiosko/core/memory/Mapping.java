package kiosko.core.memory;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;

/**
 * Part of a file in memory. Closing it frees the file's space at once, where Java would wait for a
 * full GC. No thread may use the buffer after that.
 */
public record Mapping(ByteBuffer bytes) implements AutoCloseable {
  public static Mapping of(FileChannel file, FileChannel.MapMode mode, long from, long length)
      throws IOException {
    return new Mapping(file.map(mode, from, length).order(ByteOrder.LITTLE_ENDIAN));
  }

  @Override
  public void close() {
    try {
      Class<?> unsafe = Class.forName("sun.misc.Unsafe");
      java.lang.reflect.Field instance = unsafe.getDeclaredField("theUnsafe");
      instance.setAccessible(true);
      unsafe.getMethod("invokeCleaner", ByteBuffer.class).invoke(instance.get(null), bytes);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("This JDK cannot unmap a file", e);
    }
  }
}
