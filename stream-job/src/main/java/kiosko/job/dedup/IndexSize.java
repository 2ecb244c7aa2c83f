package kiosko.job.dedup;

import kiosko.core.memory.MemoryBudget;

/**
 * How the index's share of the heap is divided between the recent ids and those of the batch in
 * flight.
 */
public record IndexSize(MemoryBudget memory) {
  /** A slot takes 26 bytes, and a batch comes on top. */
  private static final int BYTES_PER_RECENT_ID = 48;

  /** Up to two slots, and the claims that could take them back. */
  private static final int BYTES_PER_PENDING_ORDER = 120;

  /** More would make the pause of a flush noticeable, and a restart after a crash slow. */
  private static final long MAX_RECENT_IDS = 4_000_000;

  public long recentIds() {
    return Math.min(MAX_RECENT_IDS, memory.forIndex() / BYTES_PER_RECENT_ID);
  }

  public long batchRecords() {
    return memory.forIndex() / BYTES_PER_PENDING_ORDER;
  }
}
