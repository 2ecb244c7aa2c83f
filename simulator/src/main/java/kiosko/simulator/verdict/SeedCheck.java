package kiosko.simulator.verdict;

import java.util.List;
import kiosko.schemas.outcome.Counts;

/**
 * How a generated topic compares with the records that its seeds generate.
 *
 * @param expected what the producer's committed positions say that it sent
 * @param absent records of those that are not in the topic
 * @param others records in the topic beyond those: someone else's, or sent since
 * @param miscounted by how much the tables' counts differ from {@code expected}; zero unless the
 *     seed alone decides them
 */
public record SeedCheck(
    List<Long> seeds,
    Counts expected,
    long absent,
    List<String> firstAbsent,
    long others,
    long miscounted) {}
