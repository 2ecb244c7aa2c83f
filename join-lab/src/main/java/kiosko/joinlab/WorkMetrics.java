package kiosko.joinlab;

import java.time.Duration;

/**
 * What Spark's metrics say of some work.
 *
 * @param spilled the bytes that sorts and aggregations had to write to disk
 * @param largestTaskBytes the most shuffled bytes that one task read
 */
public record WorkMetrics(
    Duration time,
    long shuffled,
    long spilled,
    int stages,
    long largestTaskBytes,
    Duration longestTask) {}
