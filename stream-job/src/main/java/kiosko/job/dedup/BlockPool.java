package kiosko.job.dedup;

import java.lang.ref.SoftReference;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * The full-sized arrays of blocks that have been written, for the next batch. A held batch outlives
 * a young collection, so new arrays would be copied and then fill the old generation every few
 * batches.
 */
final class BlockPool {
  static final int BYTES = 1 << 20;

  /**
   * A task keeps the blocks that it will give back in memory, even those that Spark had spilled.
   */
  static final long MAX_PER_TASK =
      Runtime.getRuntime().maxMemory() / 6 / Runtime.getRuntime().availableProcessors() / BYTES;

  private static final Queue<SoftReference<byte[]>> FREE = new ConcurrentLinkedQueue<>();

  private BlockPool() {}

  /** It may hold the bytes of an earlier block. */
  static byte[] take(int size) {
    for (SoftReference<byte[]> free; size == BYTES && (free = FREE.poll()) != null; ) {
      byte[] bytes = free.get();
      if (bytes != null) {
        return bytes;
      }
    }
    return new byte[size];
  }

  static void give(byte[] bytes) {
    FREE.add(new SoftReference<>(bytes));
  }
}
