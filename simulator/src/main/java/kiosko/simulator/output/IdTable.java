package kiosko.simulator.output;

import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.List;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;
import kiosko.core.failure.RefusedException;

/** How often each id is in the input and in the output: a fixed hash table of 128-bit hashes. */
final class IdTable {
  static final int UNKNOWN = -1;

  /**
   * Sums over all ids.
   *
   * @param delivered required ids that the output has, and {@code absent} those that it lacks
   * @param doubled rows beyond as many as the input has, of {@code doubledIds} different ids
   * @param resendsRepeated repeated rows that the input repeats too
   */
  record Totals(long delivered, long absent, long doubled, long doubledIds, long resendsRepeated) {}

  private static final double LOAD = 0.75;
  // With the four in which OutputEvaluator may count uncommitted records.
  private static final int BYTES_PER_SLOT = 28;
  private static final double MAX_SHARE_OF_HEAP = 0.6;
  private static final long MAX_RECORDS = 1_000_000_000;

  private final long[] high;
  private final long[] low;
  private final int[] sent;
  private final int[] written;
  private final BitSet required = new BitSet();

  IdTable(long records) {
    long slots = (long) (records / LOAD) + 1;
    if (records > MAX_RECORDS) {
      throw new RefusedException(
          "There are %,d ids to count, past the limit of %,d for an audit of another job's output.",
          records, MAX_RECORDS);
    }
    if (slots * BYTES_PER_SLOT > Runtime.getRuntime().maxMemory() * MAX_SHARE_OF_HEAP) {
      throw new RefusedException(
          "Counting %,d ids needs more memory. Give it, as with KIOSKO_JAVA_OPTS=-Xmx%dg.",
          records, 2 * ((slots * BYTES_PER_SLOT) >> 30) + 2);
    }
    this.high = new long[(int) slots];
    this.low = new long[(int) slots];
    this.sent = new int[(int) slots];
    this.written = new int[(int) slots];
  }

  /** Counts one more record of the input with this id, and returns the id's slot. */
  @CanIgnoreReturnValue
  int addSent(List<String> id) {
    ByteBuffer hash = hash(id);
    int slot = probe(hash);
    high[slot] = hash.getLong(0);
    low[slot] = hash.getLong(Long.BYTES);
    sent[slot]++;
    return slot;
  }

  /** Marks the id as one that the output must have. False if it was marked already. */
  boolean require(int slot) {
    boolean isNew = !required.get(slot);
    required.set(slot);
    return isNew;
  }

  int sent(int slot) {
    return sent[slot];
  }

  int slots() {
    return sent.length;
  }

  int find(List<String> id) {
    int slot = probe(hash(id));
    return sent[slot] == 0 ? UNKNOWN : slot;
  }

  void addWritten(int slot) {
    written[slot]++;
  }

  Totals totals() {
    long delivered = 0;
    long doubled = 0;
    long doubledIds = 0;
    long resendsRepeated = 0;
    for (int slot = 0; slot < sent.length; slot++) {
      delivered += written[slot] > 0 && required.get(slot) ? 1 : 0;
      doubled += doubled(slot);
      doubledIds += Math.min(1, doubled(slot));
      resendsRepeated += Math.max(0, Math.min(written[slot], sent[slot]) - 1);
    }
    return new Totals(
        delivered, required.cardinality() - delivered, doubled, doubledIds, resendsRepeated);
  }

  long sum(IntToLongFunction ofSlot) {
    return IntStream.range(0, sent.length).mapToLong(ofSlot).sum();
  }

  boolean isRequired(int slot) {
    return required.get(slot);
  }

  int doubled(int slot) {
    return Math.max(0, written[slot] - sent[slot]);
  }

  int written(int slot) {
    return written[slot];
  }

  private int probe(ByteBuffer hash) {
    int slot = Math.floorMod(hash.getLong(0), sent.length);
    while (sent[slot] != 0
        && (high[slot] != hash.getLong(0) || low[slot] != hash.getLong(Long.BYTES))) {
      slot = slot + 1 == sent.length ? 0 : slot + 1;
    }
    return slot;
  }

  private static ByteBuffer hash(List<String> id) {
    Hasher hasher = Hashing.murmur3_128().newHasher();
    id.forEach(part -> hasher.putInt(part.length()).putUnencodedChars(part));
    return ByteBuffer.wrap(hasher.hash().asBytes());
  }
}
