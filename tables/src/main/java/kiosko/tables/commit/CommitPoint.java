package kiosko.tables.commit;

/** The moments of a step between which a crash leaves something different behind. */
public enum CommitPoint {
  JUDGED,
  FILES_WRITTEN,
  REJECTED_COMMITTED,
  ENRICHED_COMMITTED
}
