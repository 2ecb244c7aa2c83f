package kiosko.joinlab;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The query that {@code explain} plans and runs.
 *
 * @param threshold {@code spark.sql.autoBroadcastJoinThreshold}, in bytes; -1 turns it off
 * @param order the dimensions' names; empty keeps the pipeline's order
 * @param where a filter on the joined rows, which Spark pushes down to the side that it names
 * @param groupBy if not empty, revenue is summed by these and sorted
 */
public record JoinSetup(
    long threshold,
    @Nullable JoinHint hint,
    boolean adaptive,
    int shufflePartitions,
    List<String> order,
    boolean dimensionOnTheLeft,
    boolean withoutEquality,
    @Nullable String where,
    List<String> groupBy,
    @Nullable Integer top) {
  public static final long DEFAULT_THRESHOLD = 10L << 20;
  public static final int DEFAULT_SHUFFLE_PARTITIONS = 200;
}
