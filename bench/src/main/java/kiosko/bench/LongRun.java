package kiosko.bench;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;
import static kiosko.core.text.Text.format;

import com.google.common.math.Quantiles;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import kiosko.cli.output.Figures;
import kiosko.cli.output.TextTable;
import kiosko.producer.generate.Dirt;
import kiosko.simulator.broker.ReservedPort;

/**
 * Follows the job's own metrics through thousands of small batches, to see whether anything grows.
 */
final class LongRun {
  private static final int BATCH = 500;
  private static final int DUPLICATE_WINDOW = 50_000;
  private static final int STRETCHES = 5;
  private static final Duration POLL = Duration.ofMillis(200);

  private final HttpClient client = HttpClient.newHttpClient();
  private final ReservedPort port = new ReservedPort();

  static List<String> run(Workbench bench, long batches) throws IOException, InterruptedException {
    // Dirt is extra records, so there are a few more batches than asked for.
    Topics.fill(bench, "long", batches * BATCH, new Dirt(0.01, 0.005, 0.005, 0, 0));
    LongRun run = new LongRun();
    Process job =
        bench.start(
            Workbench.kiosko(
                "enrich",
                "--topic",
                "long",
                "--batch-size",
                BATCH,
                "--duplicate-window",
                DUPLICATE_WINDOW,
                "--metrics",
                run.port.number()));
    TextTable table =
        new TextTable(column -> true)
            .add(
                "batches", "median batch", "p99 batch", "live heap", "most live files", "most ids");
    try (run.port) {
      for (int stretch = 1; stretch <= STRETCHES; stretch++) {
        table.add(run.follow(job, batches * stretch / STRETCHES));
      }
    } finally {
      job.destroy();
      job.waitFor();
    }
    return table.lines("");
  }

  private List<String> follow(Process job, long lastBatch)
      throws IOException, InterruptedException {
    List<Map<String, Double>> samples = new ArrayList<>();
    for (double enriched = 0; enriched < lastBatch * BATCH; LockSupport.parkNanos(POLL.toNanos())) {
      Map<String, Double> now = scrape(job);
      if (now.containsKey("batch_seconds")) {
        samples.add(now);
        enriched = metric(now, "enriched_orders_total");
      }
    }
    // Twice, since Spark releases a batch's broadcasts only after a collection.
    for (int i = 0; i < 2; i++) {
      new ProcessBuilder(
              Path.of(System.getProperty("java.home"), "bin", "jcmd").toString(),
              Long.toString(job.pid()),
              "GC.run")
          .start()
          .waitFor();
      LockSupport.parkNanos(Duration.ofSeconds(1).toNanos());
    }
    Function<String, List<Double>> all =
        name -> samples.stream().map(sample -> metric(sample, name)).toList();
    return List.of(
        format("to %,d", lastBatch),
        format("%.0f ms", 1000 * Quantiles.median().compute(all.apply("batch_seconds"))),
        format(
            "%.0f ms",
            1000 * Quantiles.percentiles().index(99).compute(all.apply("batch_seconds"))),
        Figures.bytes((long) metric(scrape(job), "heap_live_bytes")),
        format(
            "%.0f + %.0f",
            Collections.max(all.apply("live_files{table=\"enriched\"}")),
            Collections.max(all.apply("live_files{table=\"rejected\"}"))),
        format("%,.0f", Collections.max(all.apply("index_ids"))));
  }

  private static double metric(Map<String, Double> sample, String name) {
    return requireNonNull(sample.get(name), () -> "The job has no metric " + name);
  }

  /** Empty while the job starts. */
  private Map<String, Double> scrape(Process job) throws IOException, InterruptedException {
    if (!job.isAlive()) {
      throw new IllegalStateException("The job ended");
    }
    try {
      return client
          .send(
              HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port.number() + "/metrics"))
                  .build(),
              HttpResponse.BodyHandlers.ofLines())
          .body()
          .filter(line -> line.startsWith("kiosko_"))
          .collect(
              toMap(
                  line -> line.substring("kiosko_".length(), line.indexOf(' ')),
                  line -> Double.valueOf(line.substring(line.indexOf(' ') + 1))));
    } catch (java.net.ConnectException notYet) {
      return Map.of();
    }
  }
}
