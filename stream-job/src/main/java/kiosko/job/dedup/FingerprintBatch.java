package kiosko.job.dedup;

import java.io.Serializable;

/** The fingerprints of some orders, in order, packed for the trip from a task to the driver. */
public final class FingerprintBatch implements Serializable {
  // The number of content hashes. Then for each order its id's 64 bits, and for each content hash
  // the id's other 32 beside it.
  private final long[] words;
  private final int stride;

  FingerprintBatch(int contentHashes, int size) {
    this.stride = 1 + contentHashes;
    this.words = new long[1 + size * stride];
    words[0] = contentHashes;
  }

  FingerprintBatch(long[] words) {
    this.words = words;
    this.stride = 1 + (int) words[0];
  }

  long[] words() {
    return words;
  }

  void setId(int order, long high, int low) {
    words[1 + order * stride] = high;
    words[2 + order * stride] = (long) low << Integer.SIZE;
  }

  void setContent(int order, int set, int content) {
    int word = 2 + order * stride + set;
    words[word] = (words[word] & -1L << Integer.SIZE) | Integer.toUnsignedLong(content);
  }

  int size() {
    return (words.length - 1) / stride;
  }

  public long idHigh(int order) {
    return words[1 + order * stride];
  }

  int idLow(int order) {
    return (int) (words[2 + order * stride] >>> Integer.SIZE);
  }

  int content(int order, int set) {
    return (int) words[2 + order * stride + set];
  }

  boolean matches(int order, int storedContent) {
    for (int set = 0; set < stride - 1; set++) {
      if (content(order, set) == storedContent) {
        return true;
      }
    }
    return false;
  }
}
