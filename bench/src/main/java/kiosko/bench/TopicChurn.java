package kiosko.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static kiosko.core.text.Text.format;

import com.google.common.base.Stopwatch;
import com.google.common.math.LongMath;
import java.io.IOException;
import java.math.RoundingMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kiosko.cli.output.Figures;
import kiosko.core.file.Folders;
import kiosko.core.time.Background;
import kiosko.core.time.StopSignal;
import kiosko.core.time.Time;
import org.apache.commons.io.function.Uncheck;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Kiosko's own orders, joined to a topic of 100,000 products that changes ten times a second. */
final class TopicChurn {
  private static final String TOPIC = "churn";
  private static final String PRODUCTS = "products";
  private static final int ROWS = 100_000;
  private static final Duration TICK = Duration.ofMillis(100);
  private static final int ORDERS_PER_SECOND = 1000;
  private static final int DISK_BLOCK = 4096;

  private final Workbench bench;
  private final Scoreboard board;
  private final long orders;
  private final Path pipeline;

  TopicChurn(Workbench bench, long orders) {
    this.bench = bench;
    this.board = new Scoreboard(bench);
    this.orders = orders;
    this.pipeline = bench.pipeline(TOPIC);
  }

  /**
   * First a backlog, with the products at rest and then changing; then a steady stream for {@code
   * length}.
   */
  List<String> run(Duration length) throws IOException, InterruptedException {
    Files.writeString(
        pipeline,
        Files.readString(pipeline).replace("path: dim_product.csv", "topic: " + PRODUCTS));
    SplittableRandom random = new SplittableRandom(1);
    Supplier<String> anyProduct = () -> Topics.productId(random.nextInt(ROWS));
    Topics.sendRange(bench, TOPIC, 0, orders, anyProduct);
    StopSignal done = new StopSignal();
    try (KafkaProducer<String, byte[]> products = Topics.producerFor(bench, PRODUCTS)) {
      IntStream.range(0, ROWS).forEach(product -> send(products, product, random));
      products.flush();
      double atRest = backlog("enrich, products at rest");
      Background<?> changes = Background.run("changes", () -> change(products, done));
      board.target(
          "time for an order, changing / at rest",
          atRest / backlog("enrich, products changing"),
          1 / 0.7);
      bench.delete(TOPIC);
      int versions = stream(length, anyProduct);
      done.raise();
      changes.rethrow();
      Path snapshots = bench.folder.resolve(TOPIC).resolve("_kiosko/snapshots");
      long one = onDisk(snapshots.resolve("1.jsonl.gz"));
      long all =
          IntStream.rangeClosed(1, versions)
              .mapToLong(version -> onDisk(snapshots.resolve(version + ".jsonl.gz")))
              .sum();
      board.target("room of all snapshots / of the first", (double) all / (double) one, 10);
      board.measure("verify the steady stream", Workbench.kiosko("verify", "--pipeline", pipeline));
      return Stream.concat(
              board.lines().stream(),
              Stream.of(
                  "",
                  format(
                      "At rest, %,.0f orders a second. After %d s, %,d snapshots take %s, and the first %s.",
                      atRest,
                      length.toSeconds(),
                      versions,
                      Figures.bytes(all),
                      Figures.bytes(one))))
          .toList();
    } finally {
      done.raise();
    }
  }

  /** Returns the orders a second. */
  private double backlog(String name) throws IOException, InterruptedException {
    Folders.delete(bench.folder.resolve(TOPIC));
    board.measure(name, Workbench.kiosko("enrich", "--once", "--pipeline", pipeline));
    return bench.ordersPerSecond(TOPIC, orders);
  }

  /** Returns the last snapshot's version. */
  private int stream(Duration length, Supplier<String> anyProduct)
      throws IOException, InterruptedException {
    Process job = bench.start(Workbench.kiosko("enrich", "--pipeline", pipeline));
    try {
      Stopwatch running = Time.SYSTEM.stopwatch();
      for (long sent = 0; running.elapsed().compareTo(length) < 0; sent += ORDERS_PER_SECOND) {
        Topics.sendRange(bench, TOPIC, sent, sent + ORDERS_PER_SECOND, anyProduct);
        Time.SYSTEM.sleep(Duration.ofSeconds(1));
      }
    } finally {
      job.destroy();
      job.waitFor();
    }
    int versions = bench.lastCommit(TOPIC).orElseThrow().state().dimensionsVersion();
    bench.run(Workbench.kiosko("enrich", "--once", "--pipeline", pipeline));
    return versions;
  }

  private static void change(KafkaProducer<String, byte[]> products, StopSignal done) {
    SplittableRandom random = new SplittableRandom(2);
    for (; !done.isRaised(); done.pause(TICK)) {
      send(products, random.nextInt(ROWS), random);
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // A lost product shows in the count of orders.
  private static void send(
      KafkaProducer<String, byte[]> products, int product, SplittableRandom random) {
    String json =
        format(
            "{\"product_id\":\"%s\",\"product_name\":\"Model %x\",\"category\":\"Department %d\",\"unit_cost\":%d.%02d}",
            Topics.productId(product),
            random.nextInt(),
            product % 200,
            random.nextInt(100),
            random.nextInt(100));
    products.send(new ProducerRecord<>(PRODUCTS, Topics.productId(product), json.getBytes(UTF_8)));
  }

  private static long onDisk(Path file) {
    return LongMath.divide(Uncheck.get(() -> Files.size(file)), DISK_BLOCK, RoundingMode.CEILING)
        * DISK_BLOCK;
  }
}
