package kiosko.tables.simulation;

/** What can happen at a storage operation. */
enum Fault {
  NONE,
  /** The process dies just before it. */
  CRASH,
  /** It fails, and has no effect. */
  FAILURE,
  /** It takes effect, but the caller is told that it failed. */
  LOST_REPLY,
  /** The caller is told that it failed, and it reaches the object store some time later. */
  LATE_WRITE,
  /**
   * The process freezes for longer than its lease, a second one starts, and then the first goes on.
   */
  PAUSE
}
