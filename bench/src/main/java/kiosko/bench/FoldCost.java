package kiosko.bench;

import static kiosko.core.text.Text.format;
import static kiosko.core.text.Text.grouped;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import kiosko.bench.peer.StockSparkJob;
import kiosko.cli.output.Figures;
import kiosko.cli.output.TextTable;
import kiosko.producer.generate.Dirt;
import kiosko.spark.session.SparkSettings;
import kiosko.tables.commit.PinnedTables;
import kiosko.tables.storage.OutFolder;
import org.apache.commons.io.FileUtils;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * Changes the latest orders of a small and of a large {@code current}, and times the fold beside
 * Delta's own MERGE of the same rows. Each fold is the first of a newly started job.
 */
final class FoldCost {
  private static final int CHANGES = 10_000;
  private static final int NEW_ORDERS = 1_000;
  private static final int ROUNDS = 3;

  private FoldCost() {}

  static List<String> run(Workbench bench, long orders) throws Exception {
    TextTable result =
        new TextTable(column -> true)
            .add(
                "orders in current",
                format("folding %,d changes", CHANGES),
                format("with %,d new orders", NEW_ORDERS),
                "Delta's MERGE, warm");
    for (long size : List.of(orders / 10, orders)) {
      String topic = "orders-" + size;
      Path pipeline = bench.pipeline(topic);
      Files.writeString(pipeline, "version: [kafka_offset]\n", StandardOpenOption.APPEND);
      Path out = bench.folder.resolve(topic);
      Topics.fill(bench, topic, size, Dirt.NONE);
      bench.run(Workbench.kiosko("enrich", "--once", "--pipeline", pipeline));
      Path copy = bench.folder.resolve(topic + "-merged");
      FileUtils.copyDirectory(out.resolve("current").toFile(), copy.toFile());
      List<Duration> folds = new ArrayList<>();
      List<Duration> merges = new ArrayList<>();
      for (int round = 0; round < ROUNDS; round++) {
        long sequence = lastSequence(out);
        folds.add(fold(bench, topic, pipeline, size - CHANGES, size));
        merges.add(merge(out.resolve("enriched"), sequence, copy));
      }
      Duration withNew = fold(bench, topic, pipeline, size - CHANGES, size + NEW_ORDERS);
      result.add(
          grouped(size),
          Figures.time(folds.stream().sorted().toList().get(ROUNDS / 2)),
          Figures.time(withNew),
          Figures.time(Collections.min(merges)));
    }
    return result.lines("");
  }

  /** From the commit of those orders to {@code enriched} until {@code current} has them. */
  private static Duration fold(Workbench bench, String topic, Path pipeline, long from, long until)
      throws Exception {
    Path out = bench.folder.resolve(topic);
    long sequence = lastSequence(out);
    int entries = log(out.resolve("enriched")).size();
    Topics.sendRange(bench, topic, from, until);
    bench.run(Workbench.kiosko("enrich", "--once", "--pipeline", pipeline));
    Scoreboard.require(
        "the fold",
        Totals.query(
            out.resolve("current"),
            "count(*), count(*) FILTER (commit_sequence > " + sequence + ")"),
        List.of(until, until - from));
    List<Instant> folded = log(out.resolve("current"));
    return Duration.between(
        log(out.resolve("enriched")).get(entries), folded.get(folded.size() - 1));
  }

  private static long lastSequence(Path out) {
    return PinnedTables.require(OutFolder.local(out)).record().sequence();
  }

  /** When each of the table's commits was written. */
  private static List<Instant> log(Path table) throws IOException {
    try (Stream<Path> log = Files.list(table.resolve("_delta_log"))) {
      return log.filter(entry -> entry.toString().endsWith(".json"))
          .sorted()
          .map(entry -> Instant.ofEpochMilli(entry.toFile().lastModified()))
          .toList();
    }
  }

  /** The simplest MERGE that does the job: it ignores items and deleted orders. */
  private static Duration merge(Path enriched, long sequence, Path current) {
    SparkSession spark =
        new SparkSettings(null, StockSparkJob.DELTA, false).newSession(ZoneOffset.UTC);
    Dataset<Row> changes =
        spark
            .read()
            .format("delta")
            .load(enriched.toString())
            .where("commit_sequence > " + sequence)
            .localCheckpoint();
    changes.createOrReplaceTempView("changes");
    long started = System.nanoTime();
    spark.sql(
        "MERGE INTO delta.`"
            + current
            + "` t USING changes c ON t.order_id = c.order_id WHEN MATCHED AND c.kafka_offset > t.kafka_offset THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *");
    return Duration.ofNanos(System.nanoTime() - started);
  }
}
