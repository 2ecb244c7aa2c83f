package kiosko.producer.send;

import java.io.Serializable;
import kiosko.core.kafka.Offsets;
import kiosko.producer.generate.DataSet;
import kiosko.producer.generate.Shard;
import org.jspecify.annotations.Nullable;

/**
 * How far a run has got. It is committed in the same transaction as the orders that it counts.
 *
 * @param ends the topic's end offsets then; a committed record beyond those of every run is
 *     external
 */
public record Position(
    Claim claim,
    long sent,
    Offsets ends,
    @Nullable Generated generated,
    @Nullable Replayed replayed)
    implements Serializable {
  static final int FORMAT_VERSION = 2;

  /**
   * Whose position it is.
   *
   * @param owner the process that last resumed the run
   * @param appended whether the topic held external records then
   */
  public record Claim(String topicId, String run, String owner, boolean appended)
      implements Serializable {}

  /** A run of generated orders. */
  public record Generated(DataSet dataSet, Shard shard) implements Serializable {}

  /** A run of a file's rows, with a hash of those sent so far. */
  public record Replayed(String path, long rowsHash) implements Serializable {}
}
