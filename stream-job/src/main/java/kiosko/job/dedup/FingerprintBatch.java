package kiosko.job.dedup;

import java.io.Serializable;
import java.util.Arrays;
import kiosko.job.enrich.Fingerprints;
import org.apache.spark.sql.catalyst.InternalRow;

/** The fingerprints of some orders, in order, packed for the trip from a task to the driver. */
final class FingerprintBatch implements Serializable {
  private final int contentHashes;
  private long[] idHigh = new long[256];
  private int[] rest;
  private int size;

  FingerprintBatch(int contentHashes) {
    this.contentHashes = contentHashes;
    this.rest = new int[idHigh.length * (1 + contentHashes)];
  }

  /** Takes the columns of {@link Fingerprints}, which start at {@code first}. */
  void add(InternalRow row, int first) {
    if (size == idHigh.length) {
      resize(size * 4);
    }
    idHigh[size] = row.getLong(first);
    for (int i = 0; i <= contentHashes; i++) {
      rest[size * (1 + contentHashes) + i] = row.getInt(first + 1 + i);
    }
    size++;
  }

  FingerprintBatch trimmed() {
    resize(size);
    return this;
  }

  int size() {
    return size;
  }

  long idHigh(int order) {
    return idHigh[order];
  }

  int idLow(int order) {
    return rest[order * (1 + contentHashes)];
  }

  int content(int order) {
    return rest[order * (1 + contentHashes) + 1];
  }

  boolean matches(int order, int storedContent) {
    for (int i = 1; i <= contentHashes; i++) {
      if (rest[order * (1 + contentHashes) + i] == storedContent) {
        return true;
      }
    }
    return false;
  }

  private void resize(int capacity) {
    idHigh = Arrays.copyOf(idHigh, capacity);
    rest = Arrays.copyOf(rest, capacity * (1 + contentHashes));
  }
}
