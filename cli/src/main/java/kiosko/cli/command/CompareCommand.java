package kiosko.cli.command;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import kiosko.cli.output.ComparisonOutput;
import kiosko.cli.output.Pages;
import kiosko.core.failure.RefusedException;
import kiosko.joinlab.Comparer;
import kiosko.joinlab.Comparison;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "compare",
    header = "Run one revenue query by broadcast and by shuffle, side by side.",
    description =
        "It runs as a batch with no broker; with --topic, as a stream from that topic. It exits with 1 if the results differ.",
    footer = "  kiosko compare --stores 1000 --memory 128m --shuffle-partitions 2,200")
final class CompareCommand extends BaseCommand {
  private static final long RESERVED_BY_SPARK = 300L << 20;
  private static final long MIN_MEMORY = 8L << 20;

  @Option(
      names = "--shuffle-partitions",
      paramLabel = "N",
      split = ",",
      defaultValue = "200",
      converter = Converters.SmallCount.class,
      description = "Sort-merge runs once for each, and the others with the last. Default: 200.")
  List<Integer> shufflePartitions;

  @Option(
      names = "--memory",
      paramLabel = "SIZE",
      converter = Converters.Threshold.class,
      description =
          "Spark's memory for sorting and joining, such as 64m. Little enough makes it spill.")
  @Nullable Long memory;

  @Mixin JoinLabOptions lab;
  @Mixin Projection projection;
  @Mixin PipelineOptions pipeline;
  @Mixin KafkaOptions kafka;
  @Mixin HtmlOption html;
  @Mixin JsonOption json;

  @Override
  public Integer call() throws IOException {
    html.requireWritable();
    CommandLine.ParseResult given = spec.commandLine().getParseResult();
    Comparer.Source source =
        given.hasMatchedOption("--topic") || given.hasMatchedOption("--bootstrap-server")
            ? Comparer.Source.of(kafka.connection(), pipeline.topic())
            : null;
    Comparison comparison =
        Comparer.compare(
            lab.open(pipeline, kafka, memoryConf()), source, shufflePartitions, this::tell);
    print(
        json.choose(
            () -> ComparisonOutput.json(comparison, projection.lines()),
            () -> ComparisonOutput.lines(comparison, projection.lines())));
    html.write(() -> Pages.of(comparison, projection.lines()));
    return ExitCode.of(comparison.differing() == 0);
  }

  /** Spark takes its memory as a share of the heap. */
  private Map<String, String> memoryConf() {
    if (memory == null) {
      return Map.of();
    }
    long available = Runtime.getRuntime().maxMemory() - RESERVED_BY_SPARK;
    if (memory < MIN_MEMORY || memory > available) {
      throw new RefusedException("--memory must be from 8m to %dm here.", available >> 20);
    }
    return Map.of("spark.memory.fraction", Double.toString((double) memory / available));
  }
}
