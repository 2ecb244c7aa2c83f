package kiosko.simulator.verdict;

import static kiosko.core.text.Text.format;

import java.io.Serializable;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * One record that is not where, or what, it should be.
 *
 * @param partition -1, like the offset, for an external job's row that has no record in the topic
 * @param order its id, where that is known
 */
public record Finding(Kind kind, int partition, long offset, @Nullable String order, String problem)
    implements Serializable {
  /** How many of each kind a verdict shows. */
  public static final int MAX_EXAMPLES = 5;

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

  /** One whose id is not known. */
  public Finding(Kind kind, int partition, long offset, String problem) {
    this(kind, partition, offset, null, problem);
  }

  /** The same finding, about the order with this id. */
  public Finding about(List<String> id) {
    return new Finding(kind, partition, offset, String.join("|", id), problem);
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
