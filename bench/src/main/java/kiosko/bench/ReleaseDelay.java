package kiosko.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static kiosko.core.text.Text.format;

import com.google.common.base.Stopwatch;
import com.google.common.math.Quantiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import kiosko.bench.peer.BareConsumer;
import kiosko.cli.output.TextTable;
import kiosko.core.time.Time;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;

/** The time from a missing row's arrival in a dimension until its parked order is published. */
final class ReleaseDelay {
  private static final String TOPIC = "parked";
  private static final String OUTPUT = "released";
  private static final String KNOWN = "known";
  private static final Duration POLL = Duration.ofMillis(20);
  private static final Duration MAX_WAIT = Duration.ofMinutes(2);
  private static final String PIPELINE =
      """
      topic: parked
      format: json
      fields: {id: string, a: string, b: string, c: string}
      id: id
      publish: {topic: released}
      dimensions:
        - name: database
          jdbc: {url: "jdbc:postgresql://${PGHOST}:${PGPORT}/${PGDATABASE}", user: "${PGUSER}", password: "${PGPASSWORD}", query: select * from parts}
          refresh: 10s
          join: {a: sku}
        - {topic: parts, join: {b: $key}, columns: {in_topic: int}}
        - {path: parts.jsonl, join: {c: sku}, columns: {in_file: int}}
      """;

  private interface RowAdder {
    void add(String sku) throws Exception;
  }

  /** {@code order} has the keys of an order that lacks only this source's row, {@code SKU}. */
  private record Source(String name, int refreshSeconds, String order, RowAdder rows) {}

  private final Workbench bench;
  private final int rounds;
  private int released;

  ReleaseDelay(Workbench bench, int rounds) {
    this.bench = bench;
    this.rounds = rounds;
  }

  List<String> run() throws Exception {
    Path pipeline = Files.writeString(bench.folder.resolve("parked.yaml"), PIPELINE);
    bench.admin.ensure(OUTPUT, 1, Map.of());
    try (Connection database = connect();
        Statement sql = database.createStatement();
        KafkaProducer<String, byte[]> parts = Topics.producerFor(bench, "parts");
        KafkaProducer<String, byte[]> orders = Topics.producerFor(bench, TOPIC)) {
      sql.execute("CREATE TABLE parts (sku text, in_database int)");
      List<Source> sources =
          List.of(
              new Source(
                  "PostgreSQL",
                  10,
                  "'a':'SKU','b':'known','c':'known'",
                  sku -> sql.execute("INSERT INTO parts VALUES ('" + sku + "', 1)")),
              new Source(
                  "a topic",
                  1,
                  "'a':'known','b':'SKU','c':'known'",
                  sku -> send(parts, "parts", sku, "{'in_topic':1}")),
              new Source(
                  "a JSON Lines file",
                  1,
                  "'a':'known','b':'known','c':'SKU'",
                  sku ->
                      Files.writeString(
                          bench.folder.resolve("parts.jsonl"),
                          "{\"sku\":\"" + sku + "\",\"in_file\":1}\n",
                          CREATE,
                          APPEND)));
      for (Source source : sources) {
        source.rows.add(KNOWN);
      }
      TextTable table =
          new TextTable(column -> column > 0)
              .add("from the row to the output topic", "refresh", "median", "max", "at most");
      Process job = bench.start(Workbench.kiosko("enrich", "--pipeline", pipeline));
      try {
        for (Source source : sources) {
          List<Double> seconds = new ArrayList<>();
          for (int round = 0; round < rounds; round++) {
            seconds.add(parkAndRelease(source, orders));
          }
          table.add(
              source.name,
              source.refreshSeconds + " s",
              format("%.1f s", Quantiles.median().compute(seconds)),
              format("%.1f s", Collections.max(seconds)),
              (source.refreshSeconds + 5) + " s");
        }
        bench.run(Workbench.kiosko("verify", "--pipeline", pipeline));
      } finally {
        job.destroy();
        job.waitFor();
      }
      Scoreboard.require("enrich", BareConsumer.count(bench.admin, OUTPUT), (long) released);
      return table.lines("");
    }
  }

  private double parkAndRelease(Source source, KafkaProducer<String, byte[]> orders)
      throws Exception {
    String sku = "new-" + released;
    send(orders, TOPIC, sku, "{'id':'" + sku + "'," + source.order.replace("SKU", sku) + "}");
    await(
        () ->
            bench
                .lastCommit(TOPIC)
                .filter(last -> last.state().counts().unmatched() == 1)
                .isPresent());
    long before = bench.admin.endOffsets(OUTPUT).at(0);
    source.rows.add(sku);
    Stopwatch waited = Time.SYSTEM.stopwatch();
    await(() -> bench.admin.require(OUTPUT).stable().at(0) > before);
    released++;
    return waited.elapsed().toMillis() / 1000.0;
  }

  private void await(BooleanSupplier condition) {
    for (Stopwatch waited = Time.SYSTEM.stopwatch(); !condition.getAsBoolean(); ) {
      if (waited.elapsed().compareTo(MAX_WAIT) > 0) {
        throw new IllegalStateException("Timed out waiting for the job; see " + bench.log());
      }
      Time.SYSTEM.sleep(POLL);
    }
  }

  private static void send(
      KafkaProducer<String, byte[]> producer, String topic, String key, String json)
      throws Exception {
    producer.send(new ProducerRecord<>(topic, key, json.replace('\'', '"').getBytes(UTF_8))).get();
  }

  private static Connection connect() throws Exception {
    Map<String, String> env = System.getenv();
    if (!env.containsKey("PGPORT")) {
      throw new IllegalStateException("Run this under pg_virtualenv -t, which starts a database.");
    }
    return DriverManager.getConnection(
        "jdbc:postgresql://"
            + env.get("PGHOST")
            + ":"
            + env.get("PGPORT")
            + "/"
            + env.get("PGDATABASE"),
        env.get("PGUSER"),
        env.get("PGPASSWORD"));
  }
}
