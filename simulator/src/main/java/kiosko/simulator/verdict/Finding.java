package kiosko.simulator.verdict;

import static kiosko.core.text.Text.format;

import java.io.Serializable;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * One record that is not where, or what, it should be.
 *
 * @param order its id, where that is known
 */
public record Finding(Kind kind, int partition, long offset, @Nullable String order, String problem)
    implements Serializable {
  /** In the order in which they are shown. */
  public enum Kind {
    MISSING,
    DOUBLED,
    WRONG,
    /** An id that came again beyond a duplicate window that the user chose. It fails nothing. */
    BEYOND_WINDOW,
    /** A row whose record log compaction has removed. It fails nothing. */
    COMPACTED,
    /** A row that an earlier release enriched under a rule since corrected. It fails nothing. */
    LEGACY_ROW,
    /** A record that an earlier release rejected under a rule since corrected. It fails nothing. */
    LEGACY_REJECT
  }

  /** A row of someone else's output that has no place in the topic. */
  public static Finding inOutput(@Nullable String order, String problem) {
    return new Finding(Kind.WRONG, -1, -1, order, problem);
  }

  public Finding about(@Nullable String id) {
    return new Finding(kind, partition, offset, id, problem);
  }

  @Override
  public String toString() {
    return format(
        "%s: %s%s%s",
        kind.name().toLowerCase(Locale.ROOT).replace('_', ' '),
        order == null ? "" : order + " ",
        partition < 0 ? "" : format("(partition %d, offset %d) ", partition, offset),
        problem);
  }
}
