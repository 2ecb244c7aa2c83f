package kiosko.cli.command;

import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.format;

import java.util.ArrayList;
import java.util.List;
import kiosko.cli.output.Figures;
import picocli.CommandLine.Option;

/** Options for {@code compare}'s projection of a shuffle and a broadcast to a large cluster. */
final class Projection {
  @Option(
      names = "--project-orders",
      paramLabel = "SIZE",
      converter = Converters.Size.class,
      description = "For the projection: the orders' size. Default: 140GB.")
  long orderBytes = 140_000_000_000L;

  @Option(
      names = "--project-partitions",
      paramLabel = "N",
      split = ",",
      defaultValue = "200,800",
      converter = Converters.Count.class,
      description = "Its shuffle partitions. Default: 200,800.")
  List<Long> partitions;

  @Option(
      names = "--project-dimension",
      paramLabel = "SIZE",
      converter = Converters.Size.class,
      description = "Its dimension's size. Default: 3MB.")
  long dimensionBytes = 3_000_000;

  @Option(
      names = "--project-executors",
      paramLabel = "N",
      converter = Converters.Count.class,
      description = "Its executors. Default: 40.")
  long executors = 40;

  List<String> lines() {
    List<String> lines = new ArrayList<>();
    for (long count : partitions) {
      lines.add(
          format(
              "A shuffle moves all %s for each join: over %,d partitions, %s a task.",
              size(orderBytes), count, size(orderBytes / count)));
    }
    String to = counted(executors, "executor");
    String moved = size(dimensionBytes * executors);
    lines.add(
        format("A broadcast of a %s dimension to %s moves %s.", size(dimensionBytes), to, moved));
    return lines;
  }

  private static String size(long bytes) {
    return Figures.bytes(bytes).replace(".0 ", " ");
  }
}
