package kiosko.core.memory;

import com.google.common.primitives.Longs;

/**
 * How a heap is shared out. Whatever grows with the input takes its size from here, and goes in
 * steps, or to disk, past that. The last tenth is for Spark itself.
 */
public record MemoryBudget(long heap) {
  private static final int PERCENT_FOR_DIMENSIONS = 45;
  private static final int PERCENT_FOR_TASKS = 25;
  private static final int PERCENT_FOR_INDEX = 10;
  private static final int PERCENT_FOR_MAINTENANCE = 10;

  /** The launcher gives the heap this much of the machine or container. */
  private static final int PERCENT_OF_MACHINE = 65;

  /** A fetch, a poll, a chunk, and a row group of each table. */
  private static final long BYTES_PER_TASK = 128L << 20;

  public static MemoryBudget ofThisProcess() {
    return new MemoryBudget(Runtime.getRuntime().maxMemory());
  }

  /** The smallest budget that has so many bytes for dimensions. */
  public static MemoryBudget withDimensions(long bytes) {
    return new MemoryBudget((bytes / PERCENT_FOR_DIMENSIONS + 1) * 100);
  }

  /** Those in use, and their next version while it loads. */
  public long forDimensions() {
    return share(PERCENT_FOR_DIMENSIONS);
  }

  /** All that run at once. */
  public long forTasks() {
    return share(PERCENT_FOR_TASKS);
  }

  /** The recent ids, with those of the batch in flight. */
  public long forIndex() {
    return share(PERCENT_FOR_INDEX);
  }

  /** A step of a follower. A compaction holds only a row group. */
  public long forMaintenance() {
    return share(PERCENT_FOR_MAINTENANCE);
  }

  /** How many of these cores can run a task at once. */
  public int tasks(int cores) {
    return (int) Longs.constrainToRange(forTasks() / BYTES_PER_TASK, 1, cores);
  }

  /** The machine on which the heap is this large by default. */
  public long machine() {
    return heap / PERCENT_OF_MACHINE * 100;
  }

  private long share(int percent) {
    return heap / 100 * percent;
  }
}
