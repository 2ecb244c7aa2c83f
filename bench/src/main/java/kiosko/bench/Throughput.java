package kiosko.bench;

import static java.util.Objects.requireNonNull;
import static kiosko.core.text.Text.format;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Stream;
import kiosko.bench.peer.BareConsumer;
import kiosko.bench.peer.StockSparkJob;
import kiosko.bench.peer.StreamsJob;
import kiosko.cli.output.Figures;
import kiosko.cli.output.TextTable;
import kiosko.core.file.Folders;
import kiosko.producer.generate.Dirt;
import kiosko.producer.send.SendSettings;

/**
 * Runs each contender as a whole cold process, in turn, for some rounds, and checks what it wrote.
 */
final class Throughput {
  private static final String ENRICH = "kiosko enrich --once";
  private static final String VERIFY = "kiosko verify";
  private static final String UUIDS = "kiosko enrich, UUID ids";
  private static final String DIRTY = "kiosko enrich, 1% duplicates and 1% rejects";
  private static final String STREAMS = "Kafka Streams, ids checked";
  private static final String STOCK = "stock Spark, ids checked";
  private static final String PRODUCE = "kiosko produce";
  private static final String PERFORMANCE = "ProducerPerformance";
  private static final String HELP = "kiosko --help";
  private static final String FIRST_RECORD = "kiosko produce, one order";
  // The key and the value of a generated order.
  private static final int MAX_RECORD_BYTES = 58;

  private final Workbench bench;
  private final long orders;
  private final Totals expected;
  private final Map<String, List<Measurement>> runs = new LinkedHashMap<>();

  Throughput(Workbench bench, long orders) {
    this.bench = bench;
    this.orders = orders;
    this.expected = Totals.ofSeed(orders);
  }

  List<String> run(int rounds) throws Exception {
    Topics.fill(bench, "orders", orders, Dirt.NONE);
    Topics.fill(bench, "dirty", orders, new Dirt(0.01, 0.005, 0.005, 0, 0));
    Topics.fillWithUuids(bench, "uuids", orders);
    for (int round = 1; round <= rounds; round++) {
      enrich(ENRICH, "orders");
      enrich(UUIDS, "uuids");
      enrich(DIRTY, "dirty");
      streams(STREAMS, true, round);
      streams("Kafka Streams, ids not checked", false, round);
      Path stock = bench.folder.resolve("stock");
      measure(STOCK, bench.peer(StockSparkJob.class.getName(), "orders", stock));
      require(STOCK, Totals.ofTable(stock.resolve("enriched")), expected);
      Folders.delete(stock);
      measure(
          "bare read_committed consumer",
          bench.peer(BareConsumer.class.getName(), "orders", orders));
      send(
          PRODUCE,
          orders,
          topic -> Workbench.kiosko("produce", "--topic", topic, "--orders", orders));
      send(
          PERFORMANCE,
          orders,
          topic ->
              bench.peer(
                  "org.apache.kafka.tools.ProducerPerformance",
                  "--bootstrap-server",
                  bench.address(),
                  "--topic",
                  topic,
                  "--num-records",
                  orders,
                  "--record-size",
                  MAX_RECORD_BYTES,
                  "--throughput",
                  -1,
                  "--command-property",
                  "batch.size=262144",
                  "linger.ms=100",
                  "send.buffer.bytes=-1"));
      send(FIRST_RECORD, 1, topic -> Workbench.kiosko("produce", "--topic", topic, "--orders", 1));
      measure(HELP, Workbench.kiosko("--help"));
    }
    return Stream.of(figures(), List.of(""), targets()).flatMap(List::stream).toList();
  }

  private void enrich(String name, String topic) throws Exception {
    measure(name, Workbench.kiosko("enrich", "--once", "--topic", topic));
    require(name, Totals.ofTable(bench.folder.resolve(topic).resolve("enriched")), expected);
    if (name.equals(ENRICH)) {
      measure(VERIFY, Workbench.kiosko("verify", "--topic", topic));
    }
    Folders.delete(bench.folder.resolve(topic));
  }

  private void streams(String name, boolean checkIds, int round) throws Exception {
    String output = "streams-" + checkIds + "-" + round;
    StreamsJob.prepare(bench.admin, output);
    measure(
        name,
        bench.peer(
            StreamsJob.class.getName(),
            "orders",
            output,
            checkIds,
            orders,
            2000,
            bench.folder.resolve(output),
            "exactly_once_v2"));
    require(name, Totals.ofTopic(bench.admin, output), expected);
    bench.admin.delete(output);
  }

  private void send(String name, long count, Function<String, List<String>> command)
      throws Exception {
    String topic =
        bench
            .admin
            .ensure("sent-" + UUID.randomUUID(), SendSettings.DEFAULT_PARTITIONS, Map.of())
            .name();
    measure(name, command.apply(topic));
    require(name, BareConsumer.count(bench.admin, topic), count);
    bench.admin.delete(topic);
  }

  private void measure(String name, List<String> command) throws IOException, InterruptedException {
    Measurement measurement = Measurement.of(bench, command);
    runs.computeIfAbsent(name, unused -> new ArrayList<>()).add(measurement);
    System.err.println(
        format(
            "%6.1f s  %2.0f%% stolen  %s",
            measurement.seconds(), 100 * measurement.stolen(), name));
  }

  private static void require(String name, Object found, Object wanted) {
    if (!found.equals(wanted)) {
      throw new IllegalStateException(format("%s wrote %s, not %s", name, found, wanted));
    }
  }

  private List<String> figures() {
    TextTable table =
        new TextTable(column -> column > 0)
            .add("whole process, cold", "median", "spread", "CPU", "peak memory", "stolen");
    runs.forEach(
        (name, all) -> {
          DoubleSummaryStatistics spread =
              all.stream().mapToDouble(Measurement::seconds).summaryStatistics();
          table.add(
              name,
              format("%.1f s", seconds(name)),
              format("%.1f to %.1f", spread.getMin(), spread.getMax()),
              format("%.0f s", Measurement.median(all, Measurement::cpuSeconds)),
              Figures.bytes((long) Measurement.median(all, Measurement::peakBytes)),
              format("%.0f%%", 100 * Measurement.median(all, Measurement::stolen)));
        });
    return table.lines("");
  }

  private List<String> targets() {
    TextTable table =
        new TextTable(column -> column == 1 || column == 2)
            .add("measure", "reached", "at most", "");
    record Target(String measure, double reached, double limit) {}
    Stream.of(
            new Target(
                "enrich / Kafka Streams, ids checked", seconds(ENRICH) / seconds(STREAMS), 0.70),
            new Target("enrich / stock Spark", seconds(ENRICH) / seconds(STOCK), 0.45),
            new Target("UUID ids / clean", seconds(UUIDS) / seconds(ENRICH), 1.25),
            new Target("duplicates and rejects / clean", seconds(DIRTY) / seconds(ENRICH), 1.25),
            new Target(
                "produce / ProducerPerformance, in time",
                seconds(PRODUCE) / seconds(PERFORMANCE),
                1),
            new Target("verify / enrich", seconds(VERIFY) / seconds(ENRICH), 1),
            new Target("--help, in seconds", seconds(HELP), 0.5),
            new Target("produce of one order, in seconds", seconds(FIRST_RECORD), 2))
        .forEach(
            target ->
                table.add(
                    target.measure(),
                    format("%.2f", target.reached()),
                    format("%.2f", target.limit()),
                    target.reached() <= target.limit() ? "met" : "missed"));
    return table.lines("");
  }

  private double seconds(String name) {
    return Measurement.median(requireNonNull(runs.get(name)), Measurement::seconds);
  }
}
