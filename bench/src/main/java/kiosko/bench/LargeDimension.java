package kiosko.bench;

import static kiosko.core.text.Text.format;

import com.google.common.base.Stopwatch;
import com.google.common.collect.ObjectArrays;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.stream.IntStream;
import kiosko.core.Limits;
import kiosko.core.time.Background;
import kiosko.core.time.StopSignal;
import kiosko.core.time.Time;
import kiosko.producer.generate.Dirt;
import kiosko.tables.commit.CommitRecord;
import kiosko.tables.commit.CommittedState;
import org.apache.commons.io.function.Uncheck;

/** Kiosko's own orders, joined to a dimension at both of its limits, on a machine of 4 GB. */
final class LargeDimension {
  private static final int GIGABYTES = 4;
  private static final int PRODUCTS = Limits.MAX_DIMENSION_ROWS;
  private static final String TOPIC = "large";
  private static final int ORDERS_PER_TICK = 500;
  private static final Duration TICK = Duration.ofMillis(100);
  private static final Duration MAX_RELOAD = Duration.ofMinutes(10);

  private final Workbench bench;
  private final Scoreboard board;
  private final long orders;
  private final Path pipeline;
  private final SplittableRandom random = new SplittableRandom(1);

  LargeDimension(Workbench bench, Scoreboard board, long orders) {
    this.bench = bench;
    this.board = board;
    this.orders = orders;
    this.pipeline = bench.pipeline(TOPIC);
  }

  /** Returns a sentence on the rates and the reload. */
  String run() throws IOException, InterruptedException {
    Topics.fill(bench, "usual", orders, Dirt.NONE);
    board.measure(
        format("enrich %,d on 4 GB", orders),
        Workbench.kioskoOn(GIGABYTES, "enrich", "--once", "--topic", "usual"));
    double usual = bench.ordersPerSecond("usual", orders);
    bench.delete("usual");

    writeProducts(0);
    Topics.sendRange(bench, TOPIC, 0, orders, this::anyProduct);
    board.measure("the same, with the large dimension", kiosko("enrich", "--once"));
    double large = bench.ordersPerSecond(TOPIC, orders);
    board.target("time for an order, large dimension / usual", usual / large, 2);

    long before = bench.lastCommit(TOPIC).orElseThrow().enrichedVersion();
    StopSignal reloaded = new StopSignal();
    Background<?> shop =
        Background.run("shop", () -> Uncheck.run(() -> sendThroughAReload(reloaded)));
    board.add(
        "restart, and reload it while orders come",
        Measurement.of(bench, kiosko("enrich"), reloaded));
    shop.rethrow();
    List<CommitRecord> commits = bench.commitsAfter(TOPIC, before + 1);
    long pause =
        IntStream.range(1, commits.size())
            .mapToLong(
                i -> commits.get(i).committedAtMillis() - commits.get(i - 1).committedAtMillis())
            .max()
            .orElseThrow();
    bench.run(kiosko("enrich", "--once"));
    board.measure("verify those", kiosko("verify"));
    bench.delete(TOPIC);
    return format(
        "From the first commit to the last: %,.0f orders a second, and %,.0f with the large dimension. Around its reload, at most %,d ms passed between two commits.",
        usual, large, pause);
  }

  /**
   * Changes the dimension once the job is streaming, and goes on until it has used the new one for
   * a while.
   */
  private void sendThroughAReload(StopSignal done) throws IOException {
    try {
      long sent = orders;
      boolean changed = false;
      Stopwatch waited = Time.SYSTEM.stopwatch();
      for (int ticksSince = 0; ticksSince < 20; done.pause(TICK)) {
        if (waited.elapsed().compareTo(MAX_RELOAD) > 0) {
          throw new IllegalStateException("The dimension was not reloaded; see " + bench.log());
        }
        Topics.sendRange(bench, TOPIC, sent, sent + ORDERS_PER_TICK, this::anyProduct);
        sent += ORDERS_PER_TICK;
        CommittedState state = bench.lastCommit(TOPIC).orElseThrow().state();
        if (!changed && state.counts().enriched() > orders) {
          changed = true;
          Background.run("products", () -> Uncheck.run(() -> writeProducts(1)));
        }
        ticksSince += state.dimensionsVersion() > 1 ? 1 : 0;
      }
    } finally {
      done.raise();
    }
  }

  /**
   * As the limit counts it, a row has 134 bytes: 102 of text, and 8 for each value. No name
   * repeats.
   */
  private void writeProducts(int revision) throws IOException {
    Path written = pipeline.resolveSibling("products.new");
    SplittableRandom words = new SplittableRandom(2);
    try (Writer csv = Files.newBufferedWriter(written)) {
      csv.write("product_id,product_name,category,unit_cost\n");
      for (int product = 0; product < PRODUCTS; product++) {
        csv.append(Topics.productId(product))
            .append(",Family pack in a returnable crate of model ")
            .append(new UUID(words.nextLong(), words.nextLong()).toString())
            .append(
                ",Department "
                    + (1000 + product % 500)
                    + ","
                    + (product % 90 + revision)
                    + ".25\n");
      }
    }
    Files.move(written, pipeline.resolveSibling("dim_product.csv"), StandardCopyOption.ATOMIC_MOVE);
  }

  private String anyProduct() {
    return Topics.productId(random.nextInt(PRODUCTS));
  }

  private List<String> kiosko(Object... arguments) {
    return Workbench.kioskoOn(
        GIGABYTES,
        ObjectArrays.concat(arguments, new Object[] {"--pipeline", pipeline}, Object.class));
  }
}
