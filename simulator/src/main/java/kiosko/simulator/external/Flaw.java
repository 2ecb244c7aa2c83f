package kiosko.simulator.external;

/** Why a job failed. Those that say the most come first. */
public enum Flaw {
  /** Rows have other values than the pipeline gives. */
  WRONG_VALUES("Compare the job's join and arithmetic with the pipeline file."),
  /** The output has orders of aborted transactions. */
  READS_UNCOMMITTED("Read with isolation.level=read_committed."),
  /** It drops resent orders, but not after a restart. */
  FORGETS_IDS(
      "Keep the ids with the output, as a unique key or in a state store with a changelog, and not only in memory."),
  /** It loses or doubles orders with no fault near. */
  FAILS_WITHOUT_FAULTS(
      "Look for a filter, a join that drops or repeats rows, or a write whose failure is ignored."),
  /** It writes in transactions, but commits its offsets outside them. */
  OFFSETS_OUTSIDE_TRANSACTION(
      "Put the offsets in the transaction, with sendOffsetsToTransaction, and turn enable.auto.commit off."),
  /** It commits the offset of the last record that it has read, and so reads that again. */
  COMMITS_LAST_OFFSET(
      "Commit the offset of the next record to read, which is the last one's plus one."),
  /** It saves its position before the orders up to it are written. */
  SAVES_POSITION_FIRST(
      "Save offsets only for orders whose write was acknowledged, and best in the same transaction. Turn enable.auto.commit off."),
  /** It saves its position after it writes, in a second step. */
  SAVES_POSITION_LATER(
      "Commit the offsets and the output in one transaction, or make the write idempotent, as an upsert by id is."),
  /** It writes again what Kafka had already stored. */
  REPEATS_WRITES("Set enable.idempotence=true and acks=all, and leave retries to the producer."),
  /** It gives up on a write that failed. */
  DROPS_WRITES(
      "Check the result of every write before the offsets are committed, and let the producer retry."),
  /** Two copies of it both write. */
  NOT_FENCED(
      "Fence the older copy: subscribe in a group and pass its metadata to sendOffsetsToTransaction, keep one transactional.id across restarts, or check an epoch in the database's transaction."),
  /** It keeps its position only in local state. */
  NEEDS_LOCAL_STATE("Keep the position with the output, or in Kafka."),
  /** It does not read partitions that are added. */
  MISSES_PARTITIONS("Subscribe to the topic, or look for new partitions at intervals.");

  private final String cure;

  Flaw(String cure) {
    this.cure = cure;
  }

  /** The usual cure, in a sentence or two. */
  public String cure() {
    return cure;
  }
}
