package kiosko.cli.command;

import java.time.Duration;
import kiosko.audit.Audit;
import kiosko.audit.AuditSettings;
import kiosko.audit.Verdict;
import kiosko.cli.ExitCode;
import kiosko.cli.LogFile;
import kiosko.cli.option.JsonOption;
import kiosko.cli.option.KafkaOptions;
import kiosko.cli.option.PipelineOptions;
import kiosko.cli.option.TableOptions;
import kiosko.cli.output.VerdictOutput;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "verify",
    header = "Audit the tables against the topic, record by record.",
    description =
        "It waits for a running job to catch up, and exits with 1 unless every record is accounted for.",
    footer = "  kiosko verify --json")
public final class VerifyCommand extends BaseCommand {
  @Option(
      names = "--wait",
      paramLabel = "TIME",
      description = "Also wait this long for a job that is not running yet.")
  Duration waitForJob = Duration.ZERO;

  @Mixin PipelineOptions pipeline;
  @Mixin KafkaOptions kafka;
  @Mixin TableOptions tables;
  @Mixin JsonOption json;

  @Override
  public Integer call() {
    LogFile.orTemporary();
    AuditSettings settings =
        new AuditSettings(
            kafka.connection(),
            pipeline.givenTopic().orElse(null),
            pipeline.topic(),
            tables.out(pipeline),
            tables.spark(),
            waitForJob);
    Verdict verdict = Audit.run(settings, this::tell);
    print(json.choose(() -> VerdictOutput.json(verdict), () -> VerdictOutput.lines(verdict)));
    return ExitCode.of(verdict.ok());
  }
}
