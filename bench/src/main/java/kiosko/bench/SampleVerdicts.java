package kiosko.bench;

import static java.util.stream.Collectors.joining;
import static kiosko.core.text.Text.format;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import kiosko.cli.output.TextTable;
import kiosko.schemas.wire.JsonTree;

/**
 * Puts each of the sample jobs through {@code simulate --job} with several seeds, and counts the
 * verdicts.
 */
final class SampleVerdicts {
  private record Case(String job, String output, String faults, String expected) {}

  private static final List<Case> CASES =
      List.of(
          new Case(
              "streams-exactly-once", "topic:enriched", "kill-job,kill-broker", "exactly_once"),
          new Case(
              "streams-at-least-once", "topic:enriched", "kill-job,kill-broker", "at_least_once"),
          new Case("commit-first", "topic:enriched", "kill-job,kill-broker", "at_most_once"),
          new Case("spark-append", "delta:table", "kill-job", "at_least_once"));

  private SampleVerdicts() {}

  /** Runs mostly wait, so several share the machine. The long job timeout allows for that. */
  static List<String> run(int seeds, int atOnce) throws Exception {
    Path folder = Workbench.newFolder();
    List<Callable<JsonNode>> runs = new ArrayList<>();
    for (int seed = 1; seed <= seeds; seed++) {
      int chosen = seed;
      CASES.forEach(
          test ->
              runs.add(() -> simulate(test, chosen, folder.resolve(test.job() + "-" + chosen))));
    }
    List<Future<JsonNode>> results = Executors.newFixedThreadPool(atOnce).invokeAll(runs);
    TextTable table =
        new TextTable(column -> column == 2)
            .add("job", "expected", "found", "lost, by seed", "doubled, by seed");
    for (int i = 0; i < CASES.size(); i++) {
      Case test = CASES.get(i);
      List<JsonNode> verdicts = new ArrayList<>();
      for (int run = i; run < results.size(); run += CASES.size()) {
        verdicts.add(results.get(run).get());
      }
      table.add(
          test.job(),
          test.expected(),
          verdicts.stream()
                  .filter(verdict -> verdict.path("verdict").asText().equals(test.expected()))
                  .count()
              + " of "
              + seeds,
          bySeed(verdicts, "missing"),
          bySeed(verdicts, "doubled"));
    }
    return table.lines("");
  }

  private static JsonNode simulate(Case test, int seed, Path folder)
      throws IOException, InterruptedException {
    Path result = Files.createDirectories(folder).resolve("verdict.json");
    ProcessBuilder builder =
        new ProcessBuilder(
                Workbench.kiosko(
                    "simulate",
                    "--job",
                    "\"$PEER\" " + test.job(),
                    "--job-output",
                    test.output(),
                    "--faults",
                    test.faults(),
                    "--job-timeout",
                    "10m",
                    "--seed",
                    seed,
                    "--json"))
            .directory(folder.toFile())
            .redirectOutput(result.toFile())
            .redirectError(folder.resolve("progress.log").toFile());
    builder.environment().put("PEER", Workbench.PROJECT.resolve("bench/peer").toString());
    builder.start().waitFor();
    JsonNode verdict = JsonTree.MAPPER.readTree(result.toFile());
    System.err.println(
        format(
            "%s, seed %d: %s",
            test.job(), seed, verdict.path("verdict").asText("no verdict; see " + folder)));
    return verdict;
  }

  private static String bySeed(List<JsonNode> verdicts, String key) {
    return verdicts.stream().map(verdict -> verdict.path(key).asText("?")).collect(joining(" "));
  }
}
