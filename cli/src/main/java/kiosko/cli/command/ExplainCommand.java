package kiosko.cli.command;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import kiosko.cli.output.ExplanationOutput;
import kiosko.core.failure.RefusedException;
import kiosko.joinlab.Explainer;
import kiosko.joinlab.Explanation;
import kiosko.joinlab.JoinHint;
import kiosko.joinlab.JoinSetup;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "explain",
    header = "Predict how Spark joins the dimensions, then run the join and show its plan.",
    description =
        "It needs no broker. For a pipeline of your own, it takes --from, or makes up orders that match the dimensions.",
    footer = "  kiosko explain --threshold -1 --group-by city")
final class ExplainCommand extends BaseCommand {
  @Option(
      names = "--threshold",
      paramLabel = "SIZE",
      converter = Converters.Threshold.class,
      description = "Spark's broadcast threshold, such as 64k or 10m; -1 is off. Default: 10m.")
  long threshold = JoinSetup.DEFAULT_THRESHOLD;

  @Option(
      names = "--hint",
      paramLabel = "NAME",
      description = "On each dimension: ${COMPLETION-CANDIDATES}.")
  @Nullable JoinHint hint;

  @Option(names = "--adaptive", description = "Turn adaptive execution on.")
  boolean adaptive;

  @Option(
      names = "--shuffle-partitions",
      paramLabel = "N",
      converter = Converters.SmallCount.class,
      description = "Default: 200.")
  int shufflePartitions = JoinSetup.DEFAULT_SHUFFLE_PARTITIONS;

  @Option(
      names = "--join-order",
      paramLabel = "NAME",
      split = ",",
      description = "The dimensions to join first, by their files' names.")
  List<String> order = new ArrayList<>();

  @Option(names = "--dimension-left", description = "Put each dimension on the left of its join.")
  boolean dimensionOnTheLeft;

  @Option(names = "--no-equality", description = "Write each condition as a range.")
  boolean withoutEquality;

  @Option(
      names = "--where",
      paramLabel = "SQL",
      description = "A filter, such as \"city = 'Lima'\".")
  @Nullable String where;

  @Option(
      names = "--group-by",
      paramLabel = "COLUMN",
      split = ",",
      description = "Sum revenue by these, and sort by it.")
  List<String> groupBy = new ArrayList<>();

  @Option(
      names = "--top",
      paramLabel = "N",
      converter = Converters.SmallCount.class,
      description = "Keep only the first N groups.")
  @Nullable Integer top;

  @Mixin JoinLabOptions lab;
  @Mixin PipelineOptions pipeline;
  @Mixin KafkaOptions kafka;
  @Mixin JsonOption json;

  @Override
  public Integer call() {
    if (top != null && groupBy.isEmpty()) {
      throw new RefusedException("--top needs --group-by.");
    }
    JoinSetup setup =
        new JoinSetup(
            threshold,
            hint,
            adaptive,
            shufflePartitions,
            order,
            dimensionOnTheLeft,
            withoutEquality,
            where,
            groupBy,
            top);
    Explanation explanation = Explainer.explain(lab.open(pipeline, kafka, Map.of()), setup);
    print(
        json.choose(
            () -> ExplanationOutput.json(explanation), () -> ExplanationOutput.lines(explanation)));
    return ExitCode.OK;
  }
}
