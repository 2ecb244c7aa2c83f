package kiosko.simulator.verdict;

/**
 * The table {@code current}, as it was audited.
 *
 * @param sequence the last commit of {@code enriched} that it had taken in
 * @param rowsBehind the rows of {@code enriched} after that
 * @param newestRejected the orders whose newest version is in {@code rejected}
 */
public record CurrentCounts(
    long sequence, long orders, long rows, long rowsBehind, long newestRejected) {}
