package kiosko.tables.commit;

import static com.google.common.base.Preconditions.checkArgument;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * What the commit record says of restatements and erasures. Its component names are a stored
 * format.
 *
 * <p>A follower counts the rows that it takes in, and so notices a gap. It sees a row that was
 * restated twice only once, and an erased one never. So it stops at the last such commit, and takes
 * its count from here.
 *
 * @param log the name of the file that lists them; null if there are none
 * @param sequence the last commit that changed or removed stored rows, or zero
 * @param revisedRows how often a stored row was changed or removed
 * @param rowsAtSequence {@link CommittedState#rowsToFollow} as of that commit
 * @param purgeDue whether old files may still hold what was erased
 */
public record Corrections(
    @Nullable String log, long sequence, long revisedRows, long rowsAtSequence, boolean purgeDue)
    implements Serializable {
  public static final Corrections NONE = new Corrections(null, 0, 0, 0, false);

  public Corrections {
    checkArgument(
        log == null || log.matches("\\w[\\w.-]*"), "the log of corrections has no valid name");
  }

  /** The furthest that a follower at {@code done} may go in one step. */
  public long limitOfStep(long done, long latest) {
    return done < sequence ? sequence : latest;
  }

  /** A follower's count, once it has taken in all of that commit. */
  public long rowsAt(long reached, long counted) {
    return reached == sequence ? rowsAtSequence : counted;
  }

  public Corrections purged() {
    return new Corrections(log, sequence, revisedRows, rowsAtSequence, false);
  }
}
