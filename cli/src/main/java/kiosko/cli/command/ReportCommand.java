package kiosko.cli.command;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import kiosko.cli.output.Pages;
import kiosko.cli.output.ReportOutput;
import kiosko.tables.report.Report;
import kiosko.tables.storage.OutFolder;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "report",
    header = "Show orders, units and revenue from enriched, or from current if orders change.",
    description = "It needs no broker, and works while the job runs.",
    footer = "  kiosko report --by category --since yesterday --until today")
final class ReportCommand extends BaseCommand {
  @Option(
      names = "--by",
      paramLabel = "COLUMN",
      split = ",",
      description = "Any columns of enriched, and day. Default: the first dimension.")
  List<String> by = new ArrayList<>();

  @Option(
      names = "--top",
      paramLabel = "N",
      converter = Converters.SmallCount.class,
      description = "Only the N groups with the most revenue.")
  @Nullable Integer top;

  @Option(
      names = "--revenue",
      paramLabel = "COLUMN",
      description = "Sum this column as the revenue. Default: the pipeline's.")
  @Nullable String revenue;

  @Option(
      names = "--since",
      paramLabel = "TIME",
      description =
          "Only orders from then on: a date, a time, today, yesterday, or an age such as 7d.")
  @Nullable String since;

  @Option(names = "--until", paramLabel = "TIME", description = "Only orders before then.")
  @Nullable String until;

  @Option(
      names = "--where",
      paramLabel = "SQL",
      description = "Only the rows for which this is true.")
  @Nullable String where;

  @Option(names = "--csv", description = "Print the result as CSV.")
  boolean csv;

  @Mixin JsonOption json;
  @Mixin HtmlOption html;
  @Mixin PipelineOptions pipeline;
  @Mixin TableOptions tables;

  @Override
  public Integer call() throws IOException {
    html.requireWritable();
    Report.Request request = new Report.Request(by, top, revenue, since, until, where);
    OutFolder out = tables.out(pipeline);
    Report report = Report.of(out, tables.spark(), request);
    if (csv) {
      ReportOutput.writeCsv(report, out());
    } else {
      print(json.choose(() -> ReportOutput.json(report), () -> ReportOutput.table(report)));
    }
    report.notes().forEach(this::tell);
    html.write(() -> Pages.of(report, revenue, out));
    return ExitCode.OK;
  }
}
