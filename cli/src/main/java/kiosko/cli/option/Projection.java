package kiosko.cli.option;

import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.format;

import java.util.List;
import java.util.stream.Stream;
import kiosko.cli.output.Figures;
import picocli.CommandLine.Option;

/** Arithmetic for a cluster that was not measured. */
public final class Projection {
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

  public List<String> lines() {
    Stream<String> shuffles =
        partitions.stream()
            .map(
                count ->
                    format(
                        "A shuffle moves all %s for each join: over %,d partitions, %s a task.",
                        size(orderBytes), count, size(orderBytes / count)));
    String broadcast =
        format(
            "A broadcast of a %s dimension to %s moves %s.",
            size(dimensionBytes), counted(executors, "executor"), size(dimensionBytes * executors));
    return Stream.concat(shuffles, Stream.of(broadcast)).toList();
  }

  private static String size(long bytes) {
    return Figures.bytes(bytes).replace(".0 ", " ");
  }
}
