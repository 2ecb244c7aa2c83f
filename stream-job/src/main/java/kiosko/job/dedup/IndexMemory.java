package kiosko.job.dedup;

import static kiosko.core.failure.Setting.DUPLICATE_WINDOW;

import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import kiosko.core.failure.RefusedException;
import kiosko.job.source.SourceSettings;
import kiosko.tables.commit.DuplicateWindow;

/** How many ids fit in a heap of this many bytes. */
public record IndexMemory(long heap) {
  private static final double MAX_SHARE_OF_HEAP = 0.6;
  private static final int BYTES_PER_ID = 26;
  private static final long BYTES_FOR_THE_REST = 1L << 30;

  public static IndexMemory ofThisProcess() {
    return new IndexMemory(Runtime.getRuntime().maxMemory());
  }

  /** The window for a user who chose none: 100M, or less if a full one would not fit. */
  public long defaultWindow(int idsPerOrder) {
    long ids =
        Math.min(maxIds(), Math.max(heap - BYTES_FOR_THE_REST, heap / 4) / BYTES_PER_ID)
            / idsPerOrder;
    // A full window holds up to a generation and a batch more than its size.
    long room = ids - Math.min(SourceSettings.DEFAULT_BATCH_RECORDS, ids / 2);
    long orders = room * DuplicateWindow.GENERATIONS / (DuplicateWindow.GENERATIONS + 1);
    // Two digits, since the same -Xmx does not always give the same number of bytes.
    return Math.min(
        DuplicateWindow.DEFAULT_ORDERS,
        new BigDecimal(orders, new MathContext(2, RoundingMode.DOWN)).longValue());
  }

  long maxIds() {
    return (long) (heap * MAX_SHARE_OF_HEAP / BYTES_PER_ID);
  }

  void requireRoom(long ids) {
    if (ids > maxIds()) {
      throw new RefusedException(
          "Remembering %,d ids needs more than this heap of %,d MB. Give the job more memory, as with KIOSKO_JAVA_OPTS=-Xmx%dg, or set a smaller %s.",
          ids, heap >> 20, 2 * (heap >> 30) + 2, DUPLICATE_WINDOW);
    }
  }
}
