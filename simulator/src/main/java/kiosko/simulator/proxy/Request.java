package kiosko.simulator.proxy;

import java.util.List;
import kiosko.core.kafka.OffsetRange;

/**
 * What the proxy knows of a job's request to Kafka.
 *
 * @param advance of an offset commit, the offsets that it adds
 * @param copy the copy of the job that had last been started when its connection opened
 */
public record Request(Kind kind, int copy, List<OffsetRange> advance) {
  /** What a request does. */
  public enum Kind {
    FETCH,
    /** Sends records to the job's output topic. */
    WRITE,
    /** Commits offsets of the input, beyond those already committed, outside any transaction. */
    OFFSET_COMMIT,
    /** Adds offsets to the open transaction. */
    TRANSACTION_OFFSETS,
    TRANSACTION_COMMIT,
    OTHER
  }

  public boolean isCommit() {
    return kind == Kind.OFFSET_COMMIT || kind == Kind.TRANSACTION_COMMIT;
  }
}
