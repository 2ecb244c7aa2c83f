package kiosko.bench;

import com.google.common.collect.ObjectArrays;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import kiosko.bench.peer.BareConsumer;
import kiosko.bench.peer.StockSparkJob;
import kiosko.bench.peer.StreamsJob;
import kiosko.core.file.Folders;
import kiosko.producer.generate.Dirt;

/**
 * Kiosko's own orders: the job against its best peer and on other inputs, the audit, and the demo.
 */
final class Throughput {
  private static final String ENRICH = "enrich";
  private static final String UUIDS = "enrich, UUID ids";
  private static final String DIRTY = "enrich, 1% duplicates and 1% rejects";
  private static final String CONFLUENT = "enrich, format: confluent";
  private static final String PUBLISH = "enrich, and publish as ";
  private static final String STREAMS = "Kafka Streams, ids checked";
  private static final String VERIFY = "verify";
  private static final String DEMO = "demo";
  private static final List<String> FORMATS = List.of("avro", "json");

  private final Workbench bench;
  private final Scoreboard board;
  private final long orders;
  private final Totals expected;

  Throughput(Workbench bench, long orders) {
    this.bench = bench;
    this.board = new Scoreboard(bench);
    this.orders = orders;
    this.expected = Totals.ofSeed(orders);
  }

  List<String> run(int rounds) throws Exception {
    // The oldest build sends the orders, since it cannot read a later producer's position.
    List<Build> builds = Build.all();
    bench.run(builds.get(builds.size() - 1).command("produce", "--orders", orders));
    Topics.fill(bench, "dirty", orders, new Dirt(0.01, 0.005, 0.005, 0, 0));
    Topics.fillWithUuids(bench, "uuids", orders);
    try (OneSchemaRegistry registry = new OneSchemaRegistry()) {
      Path framed = registry.writePipeline(bench.folder.resolve("confluent-pipeline"));
      Topics.fillFramed(bench, "framed", orders, OneSchemaRegistry.ID);
      for (int round = 1; round <= rounds; round++) {
        enrich(ENRICH, "orders");
        streams(STREAMS, true, "avro", round);
        enrich(UUIDS, "uuids");
        enrich(DIRTY, "dirty");
        enrich(CONFLUENT, "framed", "--pipeline", framed);
        for (Build build : Build.all()) {
          Path out = bench.folder.resolve("audited-" + build.kind());
          if (round == 1) {
            bench.run(build.command("enrich", "--once", "--out", out));
          }
          board.measure(build.name(VERIFY), build.command("verify", "--out", out));
          Path demo = bench.folder.resolve("demo");
          board.measure(build.name(DEMO), build.command("demo", "--orders", orders, "--dir", demo));
          Folders.delete(demo);
        }
      }
    }
    board.target(ENRICH, STREAMS, 0.45);
    Stream.of(UUIDS, DIRTY, CONFLUENT).forEach(variant -> board.target(variant, ENRICH, 1.2));
    Stream.of(VERIFY, DEMO).forEach(name -> board.target(name, Build.ofBaseline(name), 0.7));
    return board.lines();
  }

  /** The job into both a table and a topic, against Kafka Streams into a topic alone. */
  List<String> runPublishing(int rounds) throws Exception {
    Topics.fill(bench, "orders", orders, Dirt.NONE);
    for (int round = 1; round <= rounds; round++) {
      for (String format : FORMATS) {
        String output = format + "-" + round;
        board.measure(
            PUBLISH + format,
            Workbench.kiosko(
                "enrich",
                "--once",
                "--pipeline",
                bench.publishingPipeline("orders", output, format)));
        Scoreboard.require(PUBLISH + format, BareConsumer.count(bench.admin, output), orders);
        if (round == 1) {
          board.measure("verify, with the topic as " + format, Workbench.kiosko("verify"));
        }
        bench.admin.delete(output);
        Folders.delete(bench.folder.resolve("orders"));
        streams(STREAMS + ", as " + format, true, format, round);
      }
    }
    FORMATS.forEach(format -> board.target(PUBLISH + format, STREAMS + ", as " + format, 0.8));
    return board.lines();
  }

  /** The slower peers, the floors, and the producer. */
  List<String> runOthers(int rounds) throws Exception {
    String stock = "stock Spark, ids checked";
    String performance = "ProducerPerformance";
    Topics.fill(bench, "orders", orders, Dirt.NONE);
    for (int round = 1; round <= rounds; round++) {
      enrich(ENRICH, "orders");
      streams("Kafka Streams, ids not checked", false, "avro", round);
      Path out = bench.folder.resolve("stock");
      board.measure(stock, bench.peer(StockSparkJob.class.getName(), "orders", out));
      Scoreboard.require(stock, Totals.ofTable(out.resolve("enriched")), expected);
      Folders.delete(out);
      board.measure(
          "bare read_committed consumer",
          bench.peer(BareConsumer.class.getName(), "orders", orders));
      board.measureSend(
          "produce",
          orders,
          topic -> Workbench.kiosko("produce", "--topic", topic, "--orders", orders));
      board.measureSend(performance, orders, this::producerPerformance);
      board.measureSend(
          "produce, one order",
          1,
          topic -> Workbench.kiosko("produce", "--topic", topic, "--orders", 1));
      board.measure("--help", Workbench.kiosko("--help"));
    }
    board.target(ENRICH, stock, 0.45);
    board.target("produce", performance, 1);
    return board.lines();
  }

  private void enrich(String name, String topic, Object... more) throws Exception {
    board.measure(
        name,
        Workbench.kiosko(
            ObjectArrays.concat(
                new Object[] {"enrich", "--once", "--topic", topic}, more, Object.class)));
    Scoreboard.require(
        name, Totals.ofTable(bench.folder.resolve(topic).resolve("enriched")), expected);
    Folders.delete(bench.folder.resolve(topic));
  }

  private void streams(String name, boolean checkIds, String format, int round) throws Exception {
    String output = "streams-" + checkIds + "-" + format + "-" + round;
    StreamsJob.prepare(bench.admin, output);
    board.measure(
        name,
        bench.peer(
            StreamsJob.class.getName(),
            "orders",
            output,
            checkIds,
            orders,
            2000,
            bench.folder.resolve(output),
            format));
    Scoreboard.require(name, Totals.ofTopic(bench.admin, output, format.equals("json")), expected);
    bench.deleteWithChangelog(output);
  }

  private List<String> producerPerformance(String topic) {
    // The key and the value of a generated order.
    int recordBytes = 58;
    return bench.peer(
        "org.apache.kafka.tools.ProducerPerformance",
        "--bootstrap-server",
        bench.address(),
        "--topic",
        topic,
        "--num-records",
        orders,
        "--record-size",
        recordBytes,
        "--throughput",
        -1,
        "--command-property",
        "batch.size=262144",
        "linger.ms=100",
        "send.buffer.bytes=-1");
  }
}
