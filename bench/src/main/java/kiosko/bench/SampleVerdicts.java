package kiosko.bench;

import static java.util.Objects.requireNonNull;
import static kiosko.core.text.Text.format;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Stopwatch;
import com.google.common.collect.Iterators;
import com.google.common.collect.Streams;
import com.google.common.util.concurrent.Futures;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import kiosko.bench.samples.SampleJob;
import kiosko.cli.output.TextTable;
import kiosko.schemas.wire.JsonTree;

/**
 * Puts sample jobs through {@code simulate --job} with its defaults and several seeds, and counts
 * the right verdicts.
 */
final class SampleVerdicts {
  private record Run(JsonNode verdict, long seconds) {}

  private SampleVerdicts() {}

  /** Runs mostly wait, so several can share the machine, though their times then say little. */
  static List<String> run(int seeds, int atOnce, List<SampleJob> jobs) throws Exception {
    Path folder = Workbench.newFolder();
    List<Callable<Run>> runs = new ArrayList<>();
    for (SampleJob job : jobs) {
      IntStream.rangeClosed(1, seeds)
          .forEach(
              seed ->
                  runs.add(() -> simulate(job, seed, folder.resolve(job.label() + "-" + seed))));
    }
    ExecutorService pool = Executors.newFixedThreadPool(atOnce);
    Iterator<Future<Run>> results = pool.invokeAll(runs).iterator();
    pool.shutdown();
    TextTable table =
        new TextTable(column -> column > 1).add("job", "expected", "found", "slowest");
    for (SampleJob job : jobs) {
      List<Run> ofJob =
          Streams.stream(Iterators.limit(results, seeds)).map(Futures::getUnchecked).toList();
      long right = ofJob.stream().filter(run -> found(run.verdict).equals(expected(job))).count();
      table.add(
          job.label(),
          expected(job),
          right + " of " + seeds,
          ofJob.stream().mapToLong(Run::seconds).max().orElseThrow() + " s");
    }
    return table.lines("");
  }

  private static String expected(SampleJob job) {
    return job.flaw == null ? "exactly_once" : job.flaw.name().toLowerCase(Locale.ROOT);
  }

  /** The first cause, or else the verdict. */
  private static String found(JsonNode verdict) {
    return verdict.at("/causes/0/flaw").asText(verdict.path("verdict").asText("no verdict"));
  }

  private static Run simulate(SampleJob job, int seed, Path folder)
      throws IOException, InterruptedException {
    Path result = Files.createDirectories(folder).resolve("verdict.json");
    List<String> command =
        new ArrayList<>(
            Workbench.kiosko(
                "simulate",
                "--job",
                "\"$PEER\" " + job.label(),
                "--seed",
                seed,
                "--json",
                "--job-output"));
    command.addAll(
        switch (job.output) {
          case AVRO -> List.of("topic:enriched");
          case JSON -> List.of("topic:enriched", "--job-output-format", "json");
          case ITEMS -> List.of("topic:enriched", "--pipeline", webShopPipeline(folder));
          case DELTA -> List.of("delta:table");
          case POSTGRES -> List.of(database(), "--job-output-table", job.name() + "_" + seed);
        });
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .directory(folder.toFile())
            .redirectOutput(result.toFile())
            .redirectError(folder.resolve("progress.log").toFile());
    builder.environment().put("PEER", Workbench.PROJECT.resolve("bench/peer").toString());
    Stopwatch took = Stopwatch.createStarted();
    builder.start().waitFor();
    Run run = new Run(JsonTree.MAPPER.readTree(result.toFile()), took.elapsed().toSeconds());
    System.err.println(
        format(
            "%s, seed %d: %s in %d s%s",
            job.label(),
            seed,
            found(run.verdict),
            run.seconds,
            found(run.verdict).equals(expected(job)) ? "" : "; WRONG, see " + folder));
    return run;
  }

  private static String webShopPipeline(Path folder) throws IOException, InterruptedException {
    Path shop = folder.resolve("shop");
    if (new ProcessBuilder(WebShop.generator(shop, 0)).inheritIO().start().waitFor() != 0) {
      throw new IOException("The web shop was not generated. Check BENCH_SAMPLES.");
    }
    return shop.resolve("pipeline.yaml").toString();
  }

  /** The one that {@code pg_virtualenv} has started. */
  private static String database() {
    return format(
        "jdbc:postgresql://127.0.0.1:%s/postgres?user=%s&password=%s",
        requireNonNull(System.getenv("PGPORT"), "Run this under pg_virtualenv"),
        System.getenv("PGUSER"),
        System.getenv("PGPASSWORD"));
  }
}
