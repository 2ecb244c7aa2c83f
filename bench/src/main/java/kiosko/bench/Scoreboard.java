package kiosko.bench;

import static java.util.Objects.requireNonNull;
import static kiosko.core.text.Text.format;

import java.io.IOException;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import kiosko.bench.peer.BareConsumer;
import kiosko.cli.output.Figures;
import kiosko.cli.output.TextTable;

/** Times contenders as whole cold processes, and prints their medians and the targets. */
final class Scoreboard {
  private final Workbench bench;
  private final Map<String, List<Measurement>> runs = new LinkedHashMap<>();
  private final TextTable targets =
      new TextTable(column -> column == 1 || column == 2)
          .add("ratio of times", "reached", "at most", "");

  Scoreboard(Workbench bench) {
    this.bench = bench;
  }

  void measure(String name, List<String> command) throws IOException, InterruptedException {
    add(name, Measurement.of(bench, command));
  }

  void add(String name, Measurement measurement) {
    runs.computeIfAbsent(name, unused -> new ArrayList<>()).add(measurement);
    System.err.println(
        format(
            "%6.1f s  %2.0f%% stolen  %s",
            measurement.seconds(), 100 * measurement.stolen(), name));
  }

  /** Times a producer on a new topic, which must then hold that many records. */
  void measureSend(String name, long records, Function<String, List<String>> command)
      throws IOException, InterruptedException {
    String topic = bench.newTopic("sent");
    measure(name, command.apply(topic));
    require(name, BareConsumer.count(bench.admin, topic), records);
    bench.admin.delete(topic);
  }

  /** A time counts only if the output is right. */
  static void require(String name, Object found, Object wanted) {
    if (!found.equals(wanted)) {
      throw new IllegalStateException(format("%s wrote %s, not %s", name, found, wanted));
    }
  }

  /** It is left out if the other contender, a baseline, was not run. */
  void target(String contender, String other, double limit) {
    if (runs.containsKey(other)) {
      target(contender + " / " + other, seconds(contender) / seconds(other), limit);
    }
  }

  void target(String name, double ratio, double limit) {
    targets.add(
        name, format("%.2f", ratio), format("%.2f", limit), ratio <= limit ? "met" : "missed");
  }

  List<String> lines() {
    TextTable table =
        new TextTable(column -> column > 0)
            .add(
                "whole process, cold, JDK " + Runtime.version().feature(),
                "median",
                "spread",
                "CPU",
                "peak memory",
                "stolen");
    runs.forEach(
        (name, all) -> {
          DoubleSummaryStatistics spread =
              all.stream().mapToDouble(Measurement::seconds).summaryStatistics();
          table.add(
              name,
              format("%.1f s", seconds(name)),
              format("%.1f to %.1f", spread.getMin(), spread.getMax()),
              format("%.0f s", Measurement.median(all, Measurement::cpuSeconds)),
              Figures.bytes((long) Measurement.median(all, Measurement::peakBytes)),
              format("%.0f%%", 100 * Measurement.median(all, Measurement::stolen)));
        });
    return Stream.of(table.lines(""), List.of(""), targets.lines(""))
        .flatMap(List::stream)
        .toList();
  }

  private double seconds(String name) {
    return Measurement.median(requireNonNull(runs.get(name)), Measurement::seconds);
  }
}
