package kiosko.cli.command;

import kiosko.cli.output.StatusOutput;
import kiosko.tables.report.Status;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "status",
    header = "Show the job's position, lag and counts, and what it waits for.",
    footer = "  kiosko status --out kiosko-data/orders")
final class StatusCommand extends BaseCommand {
  @Mixin PipelineOptions pipeline;
  @Mixin KafkaOptions kafka;
  @Mixin TableOptions tables;
  @Mixin JsonOption json;

  @Override
  public Integer call() {
    Status status = Status.of(tables.out(pipeline), kafka.connection());
    print(json.choose(() -> StatusOutput.json(status), () -> StatusOutput.lines(status)));
    if (status.lag().refusal() != null) {
      throw status.lag().refusal();
    }
    return ExitCode.OK;
  }
}
