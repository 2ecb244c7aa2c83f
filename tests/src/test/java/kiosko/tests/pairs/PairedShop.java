package kiosko.tests.pairs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static kiosko.tests.pairs.Features.Feature.DIMENSION;
import static kiosko.tests.pairs.Features.Feature.FILTER;
import static kiosko.tests.pairs.Features.Feature.FORMAT;
import static kiosko.tests.pairs.Features.Feature.HISTORY;
import static kiosko.tests.pairs.Features.Feature.ITEMS;
import static kiosko.tests.pairs.Features.Feature.PUBLISH;
import static kiosko.tests.pairs.Features.Feature.VERSIONS;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import kiosko.tests.fixture.DuckDb;
import kiosko.tests.fixture.Orders;
import kiosko.tests.fixture.Project;
import kiosko.tests.fixture.Shop;
import kiosko.tests.fixture.TestKafka;
import kiosko.tests.fixture.TestPostgres;
import kiosko.tests.fixture.TestRegistry;
import kiosko.tests.fixture.TestSpark;
import org.apache.avro.Schema;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Writes the pipeline, the dimension and the records of a shop that has these features. */
final class PairedShop implements AutoCloseable {
  /** With history, a product costs one more from this day on. */
  static final int DAY_OF_RISE = 15;

  private static final Schema ORDER =
      new Schema.Parser()
          .parse(
              """
              {"type": "record", "name": "Order", "fields": [
                {"name": "id", "type": "string"}, {"name": "v", "type": "int"},
                {"name": "email", "type": "string"}, {"name": "at", "type": "string"},
                {"name": "test", "type": "boolean"}, {"name": "gone", "type": "boolean"},
                {"name": "channel", "type": "string"},
                {"name": "sku", "type": "string"}, {"name": "price", "type": "int"},
                {"name": "lines", "type": {"type": "array", "items": {
                  "type": "record", "name": "Line", "fields": [
                    {"name": "sku", "type": "string"}, {"name": "price", "type": "int"}]}}}]}
              """);
  private static final Schema ENVELOPE =
      new Schema.Parser()
          .parse(
              """
              {"type": "record", "name": "Envelope", "fields": [
                {"name": "before", "type": ["null", %s]}, {"name": "after", "type": ["null", "Order"]},
                {"name": "op", "type": "string"},
                {"name": "source", "type": {"type": "record", "name": "Source", "fields": [
                  {"name": "lsn", "type": "int"}]}}]}
              """
                  .formatted(ORDER));

  final Shop shop = new Shop(2);
  private final TestRegistry registry = new TestRegistry();
  private final Features features;
  private final TestPostgres database;
  private final String products = shop.topic + "_products";

  /** The database is null unless the dimension is in it. */
  PairedShop(Features features, TestPostgres database) {
    this.features = features;
    this.database = database;
  }

  String outputTopic() {
    return shop.topic + "-out";
  }

  void writePipeline(boolean hasNewColumns) {
    String item = "sku: string, price: int";
    List<String> fields = new ArrayList<>(List.of("id: string, email: string, at: timestamp"));
    List<String> lines = new ArrayList<>(List.of("id: id", "history: 7d", "max_rejected: 100%"));
    lines.add("format: " + features.of(FORMAT));
    if (features.is(FORMAT, "avro")) {
      shop.write("order.avsc", schema().toString());
      lines.add("schema: order.avsc");
    }
    if (features.is(FORMAT, "confluent") || features.is(PUBLISH, "confluent")) {
      lines.add("registry: " + registry.url());
    }
    if (features.is(VERSIONS, "debezium")) {
      fields.add("v: {type: int, from: $source.lsn}");
      lines.addAll(List.of("envelope: debezium", "version: v"));
    } else {
      fields.add("v: int, gone: boolean");
      if (features.has(VERSIONS)) {
        lines.add("version: " + (features.is(VERSIONS, "field") ? "v" : "kafka_offset"));
        lines.add("deleted: gone");
      }
    }
    if (features.has(FILTER)) {
      fields.add("test: boolean");
      lines.add("where: not test");
    }
    if (features.has(ITEMS)) {
      lines.add("items: {from: lines, fields: {" + item + "}}");
    } else {
      fields.add(item);
    }
    if (features.has(PUBLISH)) {
      lines.add("publish: {topic: %s, format: %s}".formatted(outputTopic(), features.of(PUBLISH)));
    }
    if (hasNewColumns) {
      fields.add("channel: string");
    }
    lines.add("fields: {" + String.join(", ", fields) + "}");
    lines.add(
        "dimensions: [{%s, join: {sku: sku}, columns: {cost: int}%s}]"
            .formatted(
                source(), features.has(HISTORY) ? ", valid: {at: at, from: since, to: till}" : ""));
    lines.add("columns: {margin: price - cost" + (hasNewColumns ? ", twice: 2 * price}" : "}"));
    lines.add("report: {time: at, revenue: margin}");
    shop.usePipeline(String.join("\n", lines));
  }

  void writeProducts(Map<String, Integer> costs) throws IOException, SQLException {
    String rise = "2026-03-" + DAY_OF_RISE + "T00:00:00Z";
    List<Object[]> rows = new ArrayList<>();
    costs.forEach(
        (sku, cost) -> {
          rows.add(new Object[] {sku, cost, "2026-01-01T00:00:00Z", rise});
          if (features.has(HISTORY)) {
            rows.add(new Object[] {sku, cost + 1, rise, "2027-01-01T00:00:00Z"});
          }
        });
    String json = "{\"sku\": \"%s\", \"cost\": %d, \"since\": \"%s\", \"till\": \"%s\"}";
    String query =
        rows.stream()
            .map("SELECT '%s' AS sku, %d AS cost, '%s' AS since, '%s' AS till"::formatted)
            .collect(joining(" UNION ALL "));
    Path file = shop.folder.resolve("products." + features.of(DIMENSION));
    switch (features.of(DIMENSION)) {
      case "csv" -> Project.write(file, "sku,cost,since,till\n" + linesOf(rows, "%s,%d,%s,%s"));
      case "jsonl" -> Project.write(file, linesOf(rows, json));
      case "parquet" -> {
        Path written = Project.scratch("products").resolve("products.parquet");
        DuckDb.run("COPY (" + query + ") TO '" + written + "'");
        Files.move(written, file, StandardCopyOption.REPLACE_EXISTING);
      }
      case "delta" -> {
        Path written = Project.scratch("products");
        TestSpark.onDelta(written, "CREATE TABLE %s USING delta AS " + query);
        Project.delete(file);
        Files.move(written, file);
      }
      case "postgres" ->
          database.run(
              "DROP TABLE IF EXISTS %1$s; CREATE TABLE %1$s AS %2$s".formatted(products, query));
      default -> {
        TestKafka.admin().ensure(products, 1, Map.of("cleanup.policy", "compact"));
        shop.send(
            rows.stream()
                .map(
                    row ->
                        new ProducerRecord<>(
                            products,
                            (row[0] + " " + row[2]).getBytes(UTF_8),
                            json.formatted(row).getBytes(UTF_8)))
                .toList());
      }
    }
  }

  void send(List<Sale> sales) {
    shop.send(
        sales.stream()
            .map(
                sale ->
                    new ProducerRecord<>(
                        shop.topic, sale.id().hashCode() & 1, (byte[]) null, encode(sale)))
            .toList());
  }

  @Override
  public void close() {
    shop.close();
    registry.close();
  }

  private byte[] encode(Sale sale) {
    Schema line = ORDER.getField("lines").schema().getElementType();
    Object[] values = {
      sale.id(),
      sale.version(),
      sale.email(),
      sale.time().toString(),
      sale.isTest(),
      sale.isGone(),
      "web",
      sale.skus().get(0),
      Sale.PRICE,
      sale.skus().stream().map(sku -> Orders.record(line, sku, Sale.PRICE)).toList()
    };
    if (features.is(VERSIONS, "debezium")) {
      Object order = Orders.record(ORDER, values);
      values =
          new Object[] {
            sale.isGone() ? order : null,
            sale.isGone() ? null : order,
            sale.isGone() ? "d" : "u",
            Orders.record(ENVELOPE.getField("source").schema(), sale.version())
          };
    }
    return switch (features.of(FORMAT)) {
      case "json" -> Orders.record(schema(), values).toString().getBytes(UTF_8);
      case "avro" -> Orders.avro(schema(), values);
      default -> registry.framed(schema().toString(), values);
    };
  }

  private Schema schema() {
    return features.is(VERSIONS, "debezium") ? ENVELOPE : ORDER;
  }

  private String source() {
    return switch (features.of(DIMENSION)) {
      case "postgres" ->
          "name: products, jdbc: {url: 'jdbc:postgresql://127.0.0.1:%d/postgres', user: postgres, query: select * from %s}"
              .formatted(database.port, products);
      case "topic" -> "topic: " + products;
      default -> "path: products." + features.of(DIMENSION);
    };
  }

  private static String linesOf(List<Object[]> rows, String format) {
    return rows.stream().map(row -> format.formatted(row) + "\n").collect(joining());
  }
}
