package kiosko.simulator.verdict;

import java.time.Instant;

/**
 * What an incremental audit has taken over from the last pass.
 *
 * @param sequence the commit that passed, and {@code at} when
 * @param records those that were not compared with the topic again; they are in the verdict's
 *     counts
 * @param unchangedFiles the data files that still have the content that passed
 */
public record NotReadAgain(long sequence, Instant at, long records, int unchangedFiles) {}
