package kiosko.tables.commit;

import java.io.Serializable;

/**
 * What is left of a retry of rejected records, which goes in steps. Its component names are a
 * stored format.
 *
 * @param unmatched the records that have yet to be tried with the dimensions in use
 * @param askedUpTo the last commit whose malformed and unmatched records the user has asked to
 *     retry
 */
public record PendingRetry(long unmatched, long askedUpTo) implements Serializable {
  public static final long NOT_ASKED = -1;
  public static final PendingRetry NONE = new PendingRetry(0, NOT_ASKED);
}
