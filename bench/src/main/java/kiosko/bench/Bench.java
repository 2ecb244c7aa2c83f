package kiosko.bench;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.LongUnaryOperator;

/** The benchmarks' entry point; {@code bench/run} shows its arguments. */
public final class Bench {
  private Bench() {}

  public static void main(String[] arguments) throws Exception {
    Deque<String> words = new ArrayDeque<>(List.of(arguments));
    String kind =
        words.isEmpty() || words.getFirst().matches("\\d+") ? "throughput" : words.remove();
    LongUnaryOperator nextOr = usual -> words.isEmpty() ? usual : Long.parseLong(words.remove());
    List<String> result;
    try (Workbench bench = new Workbench()) {
      result =
          switch (kind) {
            case "throughput" ->
                new Throughput(bench, nextOr.applyAsLong(10_000_000))
                    .run((int) nextOr.applyAsLong(3));
            case "latency" -> new Latency(bench, Duration.ofSeconds(nextOr.applyAsLong(300))).run();
            case "commit" -> CommitCost.run(bench);
            default ->
                throw new IllegalArgumentException(
                    "Choose throughput, latency or commit, not " + kind);
          };
    }
    result.forEach(System.out::println);
    System.exit(0);
  }
}
