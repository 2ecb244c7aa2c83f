package kiosko.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.format;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import kiosko.cli.output.Figures;
import kiosko.cli.output.TextTable;
import kiosko.core.file.Folders;
import kiosko.core.time.Background;
import kiosko.core.time.StopSignal;
import kiosko.tables.commit.CommittedState;
import kiosko.tables.commit.PinnedTables;
import kiosko.tables.storage.OutFolder;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Enriches a backlog of large orders twice: with a fixed dimension, and with a changing one. */
final class ChangingDimension {
  private static final String TOPIC = "baskets";
  private static final int STORES = 1000;
  private static final int MIN_BYTES = 5_000;
  private static final int MAX_BYTES = 20_000;
  private static final String PIPELINE =
      """
      format: json
      fields: {order_id: long, store_id: string, placed_at: timestamp, total: decimal}
      id: order_id
      dimensions:
        - path: stores.csv
          join: {store_id: store_id}
      report: {revenue: total}
      """;

  private final Workbench bench;
  private final long orders;
  private final TextTable table =
      new TextTable(column -> column > 0)
          .add("whole process, cold", "time", "versions used", "peak memory", "stolen");

  ChangingDimension(Workbench bench, long orders) {
    this.bench = bench;
    this.orders = orders;
  }

  List<String> run(Duration interval) throws IOException, InterruptedException {
    long bytes = fill();
    Files.writeString(bench.folder.resolve("pipeline.yaml"), PIPELINE);
    writeStores(0);
    double atRest = enrich("no change", 1);
    StopSignal done = new StopSignal();
    Background<Integer> changes = new Background<>("changes", () -> change(interval, done));
    double changing;
    try {
      changing = enrich(format("a change every %d s", interval.toSeconds()), 2);
    } finally {
      done.raise();
    }
    List<String> lines = new ArrayList<>(table.lines(""));
    lines.add("");
    lines.add(
        format(
            "%,d orders, %s. The dimension changed %s, and the job took %.2f times as long.",
            orders, Figures.bytes(bytes), counted(changes.get(), "time"), changing / atRest));
    return lines;
  }

  private double enrich(String name, int leastVersions) throws IOException, InterruptedException {
    Path out = bench.folder.resolve("out");
    Path pipeline = bench.folder.resolve("pipeline.yaml");
    Measurement run =
        Measurement.of(
            bench,
            Workbench.kiosko(
                "enrich", "--once", "--topic", TOPIC, "--pipeline", pipeline, "--out", out));
    CommittedState state = PinnedTables.require(OutFolder.local(out)).record().state();
    if (state.counts().enriched() != orders) {
      throw new IllegalStateException(format("%,d orders gave %s", orders, state.counts()));
    }
    if (state.dimensionsVersion() < leastVersions) {
      throw new IllegalStateException(
          "The job ended before it met a change: give more orders, or fewer seconds");
    }
    table.add(
        name,
        format("%.1f s", run.seconds()),
        Integer.toString(state.dimensionsVersion()),
        Figures.bytes(run.peakBytes()),
        format("%.0f%%", 100 * run.stolen()));
    Folders.delete(out);
    return run.seconds();
  }

  /** Returns how many changes it made. */
  private int change(Duration interval, StopSignal done) {
    int changes = 0;
    for (done.pause(interval); !done.isRaised(); done.pause(interval)) {
      writeStores(++changes);
    }
    return changes;
  }

  private void writeStores(int revision) {
    String rows =
        IntStream.range(0, STORES)
            .mapToObj(store -> format("S%d,Manager %d\n", store, store + revision))
            .collect(joining("", "store_id,manager\n", ""));
    try {
      Files.move(
          Files.writeString(bench.folder.resolve("stores.new"), rows),
          bench.folder.resolve("stores.csv"),
          StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns the bytes of all values. */
  @SuppressWarnings("FutureReturnValueIgnored") // A lost record shows in the count.
  private long fill() {
    SplittableRandom random = new SplittableRandom(1);
    long bytes = 0;
    try (KafkaProducer<String, byte[]> producer = Topics.producerFor(bench, TOPIC)) {
      for (long number = 0; number < orders; number++) {
        byte[] order = order(number, random);
        bytes += order.length;
        producer.send(new ProducerRecord<>(TOPIC, Long.toString(number), order));
      }
    }
    return bytes;
  }

  private static byte[] order(long number, SplittableRandom random) {
    int size = random.nextInt(MIN_BYTES, MAX_BYTES);
    StringBuilder json =
        new StringBuilder(
            format(
                "{\"order_id\":%d,\"store_id\":\"S%d\",\"placed_at\":\"2026-03-02T12:00:00Z\",\"total\":%d.50,\"items\":[",
                number, random.nextInt(STORES), random.nextInt(1000)));
    while (json.length() < size) {
      json.append("{\"sku\":\"")
          .append(Long.toHexString(random.nextLong()))
          .append("\",\"quantity\":")
          .append(random.nextInt(1, 9))
          .append(",\"cents\":")
          .append(random.nextInt(100_000))
          .append("},");
    }
    json.setLength(json.length() - 1);
    return json.append("]}").toString().getBytes(UTF_8);
  }
}
