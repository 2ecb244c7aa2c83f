package kiosko.simulator.verdict;

/**
 * The output topic, as it was audited.
 *
 * @param rows those of {@code enriched} that it had got
 * @param rowsBehind the others
 */
public record PublishedCounts(String topic, long rows, long rowsBehind) {}
