package kiosko.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static kiosko.core.text.Text.format;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.ImmutableMap;
import com.google.common.io.MoreFiles;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import kiosko.core.file.Folders;
import kiosko.schemas.wire.JsonTree;

/** Orders of 60 fields and five dimensions, of which one has history and a million rows. */
final class WideOrders {
  private static final int PRODUCTS = 250_000;
  private static final int PERIODS = 4;
  private static final Instant START = Instant.parse("2026-01-01T00:00:00Z");
  private static final Duration PERIOD = Duration.ofDays(30);
  private static final Map<String, Integer> ROWS =
      ImmutableMap.of("store", 400, "seller", 5000, "customer", 200_000, "channel", 6);
  private static final List<String> TYPES =
      List.of(
          "string",
          "int",
          "decimal(12,2)",
          "string?",
          "double",
          "boolean",
          "timestamp",
          "long?",
          "date");
  private static final int OTHER_FIELDS = 52;

  private final Workbench bench;
  private final Path folder;
  private final SplittableRandom random = new SplittableRandom(1);
  private final long[] priceCents = new long[PRODUCTS * PERIODS];
  private long revenueCents;

  WideOrders(Workbench bench) {
    this.bench = bench;
    this.folder = bench.folder.resolve("wide");
  }

  List<String> run(long orders, int rounds) throws Exception {
    Files.createDirectories(folder);
    writeDimensions();
    Path file = write("orders.jsonl", LongStream.range(0, orders).mapToObj(this::order));
    Scoreboard board = new Scoreboard(bench);
    for (String format : List.of("avro", "json")) {
      Path pipeline = Files.writeString(folder.resolve(format + ".yaml"), pipeline(format));
      bench.run(Workbench.kiosko("produce", "--pipeline", pipeline, "--from", file));
      String name = "enrich, " + format;

      for (int round = 1; round <= rounds; round++) {
        for (Build build : Build.all()) {
          Path out = bench.folder.resolve("out");
          board.measure(
              build.name(name),
              build.command("enrich", "--once", "--pipeline", pipeline, "--out", out));
          List<Long> found =
              Totals.query(
                  out.resolve("enriched"),
                  "count(price_name || customer_name), sum(revenue) * 100");
          Scoreboard.require(build.name(name), found, List.of(orders, revenueCents));
          Folders.delete(out);
        }
      }

      board.target(name, Build.ofBaseline(name), 1);
    }
    Folders.delete(folder);
    return board.lines();
  }

  private static String pipeline(String format) {
    StringBuilder yaml =
        new StringBuilder(format("topic: wide-%s\nformat: %1$s\nid: order_id\nfields:\n", format));
    yaml.append("  order_id: string\n  sku: string\n  quantity: int\n  sold_at: timestamp\n");
    ROWS.keySet().forEach(name -> yaml.append(format("  %s_id: long\n", name)));
    IntStream.range(0, OTHER_FIELDS)
        .forEach(i -> yaml.append(format("  f%d: \"%s\"\n", i, TYPES.get(i % TYPES.size()))));
    yaml.append("dimensions:\n");
    ROWS.keySet()
        .forEach(name -> yaml.append(format("  - {path: %s.csv, join: {%1$s_id: id}}\n", name)));
    return yaml.append(
            """
              - path: prices.csv
                join: {sku: sku}
                valid: {at: sold_at, from: since, to: until}
                columns: {price: "decimal(10,2)", price_name: string}
            columns:
              revenue: quantity * price
            report: {time: sold_at}
            """)
        .toString();
  }

  private void writeDimensions() throws IOException {
    for (Map.Entry<String, Integer> dimension : ROWS.entrySet()) {
      String name = dimension.getKey();
      Stream<String> rows =
          IntStream.range(0, dimension.getValue())
              .mapToObj(id -> id + "," + name + " " + id + ",group " + id % 30);
      write(name + ".csv", Stream.concat(Stream.of(format("id,%s_name,%1$s_group", name)), rows));
    }
    Stream<String> prices =
        IntStream.range(0, PRODUCTS * PERIODS)
            .mapToObj(
                row -> {
                  Instant since = START.plus(PERIOD.multipliedBy(row % PERIODS));
                  BigDecimal price = money();
                  priceCents[row] = price.unscaledValue().longValueExact();
                  return String.join(
                      ",",
                      "SKU-" + row / PERIODS,
                      since.toString(),
                      since.plus(PERIOD).toString(),
                      price.toString(),
                      "list " + row % 50);
                });
    write("prices.csv", Stream.concat(Stream.of("sku,since,until,price,price_name"), prices));
  }

  /** Also adds the order to {@link #revenueCents}. */
  private String order(long number) {
    int product = random.nextInt(PRODUCTS);
    int quantity = 1 + random.nextInt(5);
    String soldAt = time();
    int period = (int) Duration.between(START, Instant.parse(soldAt)).dividedBy(PERIOD);
    revenueCents += quantity * priceCents[product * PERIODS + period];
    ObjectNode order = JsonTree.MAPPER.createObjectNode();
    order.put("order_id", "W" + number).put("sku", "SKU-" + product);
    order.put("quantity", quantity).put("sold_at", soldAt);
    ROWS.forEach((name, rows) -> order.put(name + "_id", random.nextInt(rows)));
    for (int i = 0; i < OTHER_FIELDS; i++) {
      String name = "f" + i;
      switch (TYPES.get(i % TYPES.size())) {
        case "string" -> order.put(name, "value " + random.nextInt(1 << (2 + i / 3)));
        case "int" -> order.put(name, random.nextInt(1000));
        case "decimal(12,2)" -> order.put(name, money());
        case "string?" ->
            order.put(name, random.nextBoolean() ? null : Long.toHexString(random.nextLong()));
        case "double" -> order.put(name, random.nextInt(100_000) / 8.0);
        case "boolean" -> order.put(name, random.nextBoolean());
        case "timestamp" -> order.put(name, time());
        case "long?" ->
            order.put(name, random.nextBoolean() ? null : (Long) random.nextLong(1L << 40));
        default -> order.put(name, time().substring(0, 10));
      }
    }
    return order.toString();
  }

  private String time() {
    return START.plusSeconds(random.nextLong(PERIOD.toSeconds() * PERIODS)).toString();
  }

  private BigDecimal money() {
    return BigDecimal.valueOf(random.nextInt(100, 50_000), 2);
  }

  @CanIgnoreReturnValue
  private Path write(String name, Stream<String> lines) throws IOException {
    MoreFiles.asCharSink(folder.resolve(name), UTF_8).writeLines(lines);
    return folder.resolve(name);
  }
}
