package kiosko.tables.commit;

import java.io.Serializable;

/**
 * Names one commit. Its sequence alone does not, since those repeat after a rollback. Its component
 * names are a stored format.
 *
 * @param epoch the random id of the {@link Lineage.Epoch} that made it, or {@link #UNKNOWN}
 */
public record CommitId(long sequence, long epoch) implements Serializable {
  public static final long UNKNOWN = 0;
}
