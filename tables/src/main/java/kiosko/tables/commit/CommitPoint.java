package kiosko.tables.commit;

/** The stages of a commit. A crash after each leaves something different behind. */
public enum CommitPoint {
  FILES_WRITTEN,
  REJECTED_COMMITTED,
  ENRICHED_COMMITTED
}
