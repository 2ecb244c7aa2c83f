package kiosko.job.dedup;

import java.io.Serializable;
import java.util.List;

/** The fingerprints of some orders, in order, packed for the trip from a task to the driver. */
public final class FingerprintBatch implements Serializable {
  /** What the index does with each fingerprint. */
  enum Rule {
    /** An id is claimed once. A repeat is a duplicate or a conflict, by its content. */
    ONCE,
    /** The same, where a stored order's content is the sum of those of its rows. */
    ONCE_WITH_ITEMS,
    /** The content is the partition, and a repeat in the same one is a further version. */
    IN_ONE_PARTITION,
    /**
     * It notes that some version of an id is enriched, or with the content {@link #ASK} asks
     * whether one is.
     */
    MARK
  }

  static final int ASK = 1;

  private static final List<Rule> RULES = List.of(Rule.values());

  // Word 0 holds the rule and the number of content hashes. Each order then has a word for its
  // id's high 64 bits, and one for each content hash; the first of those also has the id's low 32.
  private final long[] words;
  private final int stride;

  FingerprintBatch(Rule rule, int contentHashes, int size) {
    this.stride = 1 + contentHashes;
    this.words = new long[1 + size * stride];
    words[0] = (long) RULES.indexOf(rule) << Integer.SIZE | contentHashes;
  }

  FingerprintBatch(long[] words) {
    this.words = words;
    this.stride = 1 + (int) words[0];
  }

  Rule rule() {
    return RULES.get((int) (words[0] >>> Integer.SIZE));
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
