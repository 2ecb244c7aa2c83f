package kiosko.tables.simulation;

import static java.util.stream.Collectors.joining;
import static kiosko.core.text.Text.format;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import com.google.common.base.Stopwatch;
import com.google.common.collect.Iterables;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * The commit protocol under crashes, failed and lost requests, and two writers at once. It needs no
 * Spark, broker or real time. {@code -Dkiosko.seeds=N} or {@code FIRST..LAST} picks the seeds.
 */
class CommitSimulationTest {
  private static final int TRACE_LINES = 40;

  @Test
  void everyRecordIsInExactlyOneTableAfterEveryStep() {
    List<String> ends = Splitter.on("..").splitToList(System.getProperty("kiosko.seeds", "1..200"));
    long first = Long.parseLong(ends.get(0));
    long last = Long.parseLong(Iterables.getLast(ends));
    Stopwatch took = Stopwatch.createStarted();

    Optional<AssertionError> failure =
        LongStream.rangeClosed(first, last)
            .parallel()
            .mapToObj(CommitSimulationTest::failureOf)
            .flatMap(Optional::stream)
            .findFirst();

    failure.ifPresent(
        error -> {
          throw error;
        });
    System.out.printf("Simulated %,d seeds in %s.%n", last - first + 1, took);
  }

  @Test
  void aSeedReplaysTheSameWritesAndFaults() {
    for (long seed = 1; seed <= 10; seed++) {
      assertThat(traceOf(seed)).isEqualTo(traceOf(seed)).isNotEqualTo(traceOf(seed + 10));
    }
  }

  @Test
  void currentCatchesUpAfterItsOwnCommitArrivesLate() {
    assertThat(traceOf(2242))
        .as("if the seed no longer gets here, pick one that does")
        .anyMatch(event -> event.matches(".*current falls behind: \\S+json already exists\\."));
  }

  /** A change that kept the runs from reaching one of these would leave the first test green. */
  @Test
  void theFirstSeedsReachEveryFaultAndEveryKindOfMaintenance() {
    String traces =
        LongStream.rangeClosed(1, 100)
            .parallel()
            .mapToObj(seed -> String.join("\n", traceOf(seed)))
            .collect(joining("\n"));

    assertThat(Stream.of(Fault.values()).filter(fault -> fault != Fault.NONE))
        .allMatch(fault -> traces.contains(".json " + fault));
    assertThat(
            List.of(
                "failed: FileAlreadyExistsException",
                "failed: RefusedException",
                "compacted",
                "published part of a commit",
                "commit topic LOST_REPLY",
                "commit topic CRASH",
                "commit topic PAUSE",
                "commit topic LATE_WRITE",
                "Cannot publish to topic enriched: fenced",
                "found the index damaged",
                "said: The index of ids is missing",
                "said: The index of ids has a file that is missing or damaged",
                "said: Could not store the index",
                "delete \\S+\\.ids",
                "said: The stream goes on, but the table current",
                "create \\S*current/\\S+checkpoint.parquet",
                "delete \\S*current/part-",
                "create \\S+checkpoint.parquet",
                "delete \\S+json",
                "delete \\S+/part-"))
        .as("events that some seed must reach; if not, check the mix of faults")
        .allMatch(event -> Pattern.compile(event).matcher(traces).find());
  }

  private static List<String> traceOf(long seed) {
    Simulation simulation = new Simulation(seed);
    simulation.run();
    return simulation.trace();
  }

  private static Optional<AssertionError> failureOf(long seed) {
    Simulation simulation = new Simulation(seed);
    try {
      simulation.run();
      return Optional.empty();
    } catch (AssertionError e) {
      List<String> trace = simulation.trace();
      return Optional.of(
          new AssertionError(
              format(
                  "Seed %d: %s%nReplay it with: ./mvnw test -Dquick -pl tables -am -Dtest=CommitSimulationTest -Dkiosko.seeds=%1$d%nIts last writes and faults:%n%3$s",
                  seed,
                  e.getMessage(),
                  String.join(
                      "\n", trace.subList(Math.max(0, trace.size() - TRACE_LINES), trace.size()))),
              e.getCause()));
    }
  }
}
