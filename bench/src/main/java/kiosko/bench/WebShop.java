package kiosko.bench;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.LongSummaryStatistics;
import kiosko.bench.peer.StreamsItemsJob;
import kiosko.bench.peer.StreamsJob;
import kiosko.bench.peer.StreamsJsonJob;
import kiosko.core.file.Folders;
import kiosko.core.kafka.RangeReader;
import kiosko.inputs.dimension.LoadedPipeline;
import kiosko.schemas.pipeline.PipelineFile;
import kiosko.schemas.wire.JsonTree;

/**
 * A web shop's JSON of about 1 KB: each version of an order with only its own fields, then with its
 * items, and then as a change.
 */
final class WebShop {
  private static final String TOPIC = "webshop";
  private static final String ENRICH = "enrich";
  private static final String STREAMS = "Kafka Streams, ids checked";
  private static final String VERIFY = "verify";
  private static final String PRODUCE = "produce --from";
  private static final String KCAT = "kcat";
  private static final String PIPELINE =
      """
      topic: webshop
      format: json
      timezone: America/Bogota
      fields:
        order_id: {type: string, from: id}
        status: string
        test: boolean
        created_at: timestamp
        updated_at: timestamp
        store_id: {type: string, from: store.id}
        customer_id: {type: long, from: customer.id}
        email: {type: string, from: customer.email}
      id: [order_id, updated_at]
      dimensions:
        - path: stores.csv
          join: {store_id: store_id}
      report: {time: created_at}
      """;

  private final Workbench bench;
  private final Scoreboard board;
  private final Path folder;
  private final Path orders;
  private final Path pipeline;

  WebShop(Workbench bench) {
    this.bench = bench;
    this.board = new Scoreboard(bench);
    this.folder = bench.folder.resolve("shop");
    this.orders = folder.resolve("orders.jsonl");
    this.pipeline = folder.resolve("versions.yaml");
  }

  List<String> runWithItems(long count, int rounds) throws Exception {
    String items = "enrich, items and where";
    String versions = "enrich, with version and deleted";
    generate(count);
    Path whole = folder.resolve("pipeline.yaml");
    Path unversioned =
        Files.writeString(
            folder.resolve("items.yaml"),
            Files.readString(whole)
                .replaceAll("(?m)^(version|deleted):.*", "")
                .replace("id: [order_id]", "id: [order_id, updated_at]"));
    JsonNode totals = JsonTree.MAPPER.readTree(folder.resolve("expected.json").toFile());
    List<Long> current =
        List.of(
            totals.path("current_rows").asLong(),
            Long.parseLong(totals.path("current_revenue").asText().replace(".", "")));
    List<Long> rows =
        Totals.query(
            """
      SELECT sum(greatest(1, len(line_items))), sum(list_sum([item.quantity * item.price * 100 for item in line_items])) FROM (
        SELECT DISTINCT * FROM read_json('%s', columns = {id: 'VARCHAR', updated_at: 'VARCHAR', test: 'BOOLEAN',
          line_items: 'STRUCT(quantity INT, price DECIMAL(10,2))[]'}) WHERE NOT test)"""
                .formatted(orders));
    bench.run(produce(TOPIC));
    for (int round = 1; round <= rounds; round++) {
      Path out = bench.folder.resolve("out");
      board.measure(
          items, Workbench.kiosko("enrich", "--once", "--pipeline", unversioned, "--out", out));
      Scoreboard.require(
          items, Totals.query(out.resolve("enriched"), "count(city), sum(revenue) * 100"), rows);
      Folders.delete(out);
      streams(StreamsItemsJob.class, unversioned, round, rows);
      board.measure(
          versions, Workbench.kiosko("enrich", "--once", "--pipeline", whole, "--out", out));
      Scoreboard.require(
          versions,
          Totals.query(out.resolve("current"), "count(city), sum(revenue) * 100"),
          current);
      board.measure("verify, with current", Workbench.kiosko("verify", "--out", out));
      Folders.delete(out);
    }
    Folders.delete(folder);
    board.target(items, STREAMS, 0.45);
    board.target(versions, items, 2.5);
    return board.lines();
  }

  /** The command that writes the shop's orders, dimensions and pipeline file. */
  static List<String> generator(Path folder, long count) {
    Path samples =
        Workbench.PROJECT.resolve(
            requireNonNullElse(System.getenv("BENCH_SAMPLES"), "../shared/data"));
    return List.of(
        "python3",
        samples.resolve("webshop/generate.py").toString(),
        folder.toString(),
        Long.toString(count));
  }

  private void generate(long count) throws IOException, InterruptedException {
    bench.run(generator(folder, count));
    Files.writeString(pipeline, PIPELINE);
  }

  List<String> run(long count, int rounds) throws Exception {
    generate(count);
    List<Long> inFile = totalsOfFile();
    List<Long> expected = inFile.subList(1, 3);
    bench.run(produce(TOPIC));
    // The baseline cannot read this build's producer position, and the audit does not need it.
    bench.admin.delete(TOPIC + "-kiosko-position");
    for (int round = 1; round <= rounds; round++) {
      Path out = bench.folder.resolve("out");
      board.measure(ENRICH, enrich(Build.CURRENT, out));
      Scoreboard.require(
          ENRICH, Totals.query(out.resolve("enriched"), "count(city), sum(customer_id)"), expected);
      Folders.delete(out);
      streams(StreamsJsonJob.class, pipeline, round, expected);
      for (Build build : Build.all()) {
        Path audited = bench.folder.resolve("audited-" + build.kind());
        if (round == 1) {
          bench.run(enrich(build, audited));
        }
        board.measure(build.name(VERIFY), build.command("verify", "--out", audited));
      }
      board.measureSend(PRODUCE, inFile.get(0), this::produce);
      board.measureSend(KCAT, inFile.get(0), topic -> bench.kcat(orders, topic));
    }
    Folders.delete(folder);
    board.target(ENRICH, STREAMS, 0.45);
    board.target(VERIFY, Build.ofBaseline(VERIFY), 0.7);
    board.target(PRODUCE, KCAT, 4);
    return board.lines();
  }

  /** By another engine: its records, its distinct versions, and the sum of their customer ids. */
  private List<Long> totalsOfFile() throws SQLException {
    String sql =
        """
        SELECT sum(copies), count(*), sum(customer) FROM (
          SELECT count(*) AS copies, any_value(customer.id) AS customer
          FROM read_json('%s', columns = {id: 'VARCHAR', updated_at: 'VARCHAR', customer: 'STRUCT(id BIGINT)'})
          GROUP BY id, updated_at)"""
            .formatted(orders);
    return Totals.query(sql);
  }

  private List<String> produce(String topic) {
    return Workbench.kiosko("produce", "--pipeline", pipeline, "--topic", topic, "--from", orders);
  }

  private List<String> enrich(Build build, Path out) {
    return build.command("enrich", "--once", "--pipeline", pipeline, "--out", out);
  }

  private void streams(Class<?> job, Path file, int round, List<Long> expected) throws Exception {
    String output = "streams-" + round;
    StreamsJob.prepare(bench.admin, output, LoadedPipeline.load(PipelineFile.load(file)));
    board.measure(
        STREAMS,
        bench.peer(job.getName(), file, output, expected.get(0), bench.folder.resolve(output)));
    LongSummaryStatistics checked = new LongSummaryStatistics();
    try (RangeReader<byte[]> reader = RangeReader.committed(bench.admin.connection(), output)) {
      reader.readAll(
          bench.admin.require(output),
          record -> checked.accept(StreamsJsonJob.checkedIn(record.value())));
    }
    Scoreboard.require(STREAMS, List.of(checked.getCount(), checked.getSum()), expected);
    bench.deleteWithChangelog(output);
  }
}
