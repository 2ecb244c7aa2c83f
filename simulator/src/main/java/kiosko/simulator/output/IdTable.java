package kiosko.simulator.output;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.List;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;
import kiosko.core.failure.RefusedException;
import kiosko.core.memory.LongArray;
import kiosko.core.memory.MemoryBudget;

/**
 * How often each id is in the input and in the output: a fixed hash table of 128-bit hashes. Past
 * its share of the heap, it is in a temporary file.
 */
final class IdTable implements AutoCloseable {
  static final int UNKNOWN = -1;

  /**
   * Sums over all ids.
   *
   * @param delivered required ids that the output has, and {@code absent} those that it lacks
   * @param doubled rows beyond as many as the input has, of {@code doubledIds} different ids
   * @param resendsRepeated repeated rows that the input repeats too
   */
  record Totals(long delivered, long absent, long doubled, long doubledIds, long resendsRepeated) {}

  /** Of an id's parts. */
  record Hash(long high, long low) {
    static Hash of(List<String> id) {
      Hasher hasher = Hashing.murmur3_128().newHasher();
      id.forEach(part -> hasher.putInt(part.length()).putString(part, UTF_8));
      ByteBuffer bits = ByteBuffer.wrap(hasher.hash().asBytes());
      return new Hash(bits.getLong(), bits.getLong());
    }
  }

  private static final double LOAD = 0.75;
  private static final long MAX_RECORDS = 1_000_000_000;

  // The longs of a slot. The last has the count in the input, above that in the output.
  private static final int HIGH = 0;
  private static final int LOW = 1;
  private static final int COUNTS = 2;
  private static final int WORDS = 3;

  private final int slots;
  private final LongArray words;
  private final BitSet required = new BitSet();

  IdTable(long records) {
    if (records > MAX_RECORDS) {
      throw new RefusedException(
          "There are %,d ids to count, past the limit of %,d for an audit of another job's output.",
          records, MAX_RECORDS);
    }
    this.slots = (int) (records / LOAD) + 1;
    // This audit runs no tasks, and so takes their share.
    this.words = new LongArray((long) slots * WORDS, MemoryBudget.ofThisProcess().forTasks());
  }

  /** Counts one more record of the input with this id, and returns the id's slot. */
  @CanIgnoreReturnValue
  int addSent(Hash hash) {
    int slot = probe(hash);
    set(slot, HIGH, hash.high);
    set(slot, LOW, hash.low);
    set(slot, COUNTS, get(slot, COUNTS) + (1L << Integer.SIZE));
    return slot;
  }

  /** Marks the id as one that the output must have. False if it was marked already. */
  boolean require(int slot) {
    boolean isNew = !required.get(slot);
    required.set(slot);
    return isNew;
  }

  int sent(int slot) {
    return (int) (get(slot, COUNTS) >>> Integer.SIZE);
  }

  int slots() {
    return slots;
  }

  int find(Hash hash) {
    int slot = probe(hash);
    return sent(slot) == 0 ? UNKNOWN : slot;
  }

  void addWritten(int slot) {
    set(slot, COUNTS, get(slot, COUNTS) + 1);
  }

  Totals totals() {
    long delivered = 0;
    long doubled = 0;
    long doubledIds = 0;
    long resendsRepeated = 0;
    for (int slot = 0; slot < slots; slot++) {
      delivered += written(slot) > 0 && required.get(slot) ? 1 : 0;
      doubled += doubled(slot);
      doubledIds += Math.min(1, doubled(slot));
      resendsRepeated += Math.max(0, Math.min(written(slot), sent(slot)) - 1);
    }
    return new Totals(
        delivered, required.cardinality() - delivered, doubled, doubledIds, resendsRepeated);
  }

  long sum(IntToLongFunction ofSlot) {
    return IntStream.range(0, slots).mapToLong(ofSlot).sum();
  }

  boolean isRequired(int slot) {
    return required.get(slot);
  }

  int doubled(int slot) {
    return Math.max(0, written(slot) - sent(slot));
  }

  int written(int slot) {
    return (int) get(slot, COUNTS);
  }

  @Override
  public void close() {
    words.close();
  }

  private int probe(Hash hash) {
    int slot = Math.floorMod(hash.high, slots);
    while (sent(slot) != 0 && (get(slot, HIGH) != hash.high || get(slot, LOW) != hash.low)) {
      slot = slot + 1 == slots ? 0 : slot + 1;
    }
    return slot;
  }

  private long get(int slot, int word) {
    return words.get((long) slot * WORDS + word);
  }

  private void set(int slot, int word, long value) {
    words.set((long) slot * WORDS + word, value);
  }
}
