package kiosko.bench;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.LongUnaryOperator;
import java.util.stream.Stream;
import kiosko.bench.samples.SampleJob;

/** The benchmarks' entry point; {@code bench/run} shows its arguments. */
public final class Bench {
  private Bench() {}

  public static void main(String[] arguments) throws Exception {
    Deque<String> words = new ArrayDeque<>(List.of(arguments));
    String kind =
        words.isEmpty() || words.getFirst().matches("\\d+") ? "throughput" : words.remove();
    LongUnaryOperator nextOr =
        fallback -> words.isEmpty() ? fallback : Long.parseLong(words.remove());
    List<String> result =
        kind.equals("verdicts")
            ? SampleVerdicts.run(
                (int) nextOr.applyAsLong(5),
                (int) nextOr.applyAsLong(1),
                arguments.length > 3
                    ? Stream.of(arguments).skip(3).map(SampleJob::named).toList()
                    : List.of(SampleJob.values()))
            : measure(kind, nextOr);
    result.forEach(System.out::println);
    System.exit(0);
  }

  private static List<String> measure(String kind, LongUnaryOperator nextOr) throws Exception {
    try (Workbench bench = new Workbench()) {
      return switch (kind) {
        case "throughput" ->
            new Throughput(bench, nextOr.applyAsLong(10_000_000)).run((int) nextOr.applyAsLong(3));
        case "others" ->
            new Throughput(bench, nextOr.applyAsLong(10_000_000))
                .runOthers((int) nextOr.applyAsLong(3));
        case "publish" ->
            new Throughput(bench, nextOr.applyAsLong(10_000_000))
                .runPublishing((int) nextOr.applyAsLong(3));
        case "churn" ->
            new TopicChurn(bench, nextOr.applyAsLong(30_000_000))
                .run(Duration.ofSeconds(nextOr.applyAsLong(600)));
        case "release" -> new ReleaseDelay(bench, (int) nextOr.applyAsLong(5)).run();
        case "webshop" ->
            new WebShop(bench).run(nextOr.applyAsLong(1_000_000), (int) nextOr.applyAsLong(3));
        case "items" ->
            new WebShop(bench)
                .runWithItems(nextOr.applyAsLong(1_000_000), (int) nextOr.applyAsLong(3));
        case "fold" -> FoldCost.run(bench, nextOr.applyAsLong(10_000_000));
        case "wide" ->
            new WideOrders(bench).run(nextOr.applyAsLong(1_000_000), (int) nextOr.applyAsLong(3));
        case "latency" -> new Latency(bench, Duration.ofSeconds(nextOr.applyAsLong(300))).run();
        case "scale" -> scale(bench, nextOr.applyAsLong(120_000_000));
        case "corrections" ->
            new DayAfter(bench, nextOr.applyAsLong(100_000_000)).run((int) nextOr.applyAsLong(52));
        case "long" -> LongRun.run(bench, nextOr.applyAsLong(2000));
        case "dimensions" ->
            new ChangingDimension(bench, nextOr.applyAsLong(1_000_000))
                .run(Duration.ofSeconds(nextOr.applyAsLong(5)));
        case "commands" -> new EveryCommand(bench, nextOr.applyAsLong(500_000)).run();
        case "commit" -> CommitCost.run(bench);
        default ->
            throw new IllegalArgumentException(
                "Choose throughput, publish, churn, release, webshop, items, fold, wide, others, latency, scale, corrections, commands, long, dimensions, commit or verdicts, not "
                    + kind);
      };
    }
  }

  private static List<String> scale(Workbench bench, long orders) throws Exception {
    Scoreboard board = new Scoreboard(bench);
    String sizes = new Scale(bench, board, orders).run();
    new ParkedRecords(bench, board).run();
    String rates = new LargeDimension(bench, board, orders / 10).run();
    return Stream.concat(board.lines().stream(), Stream.of("", sizes, rates)).toList();
  }
}
