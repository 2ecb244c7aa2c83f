package kiosko.cli.command;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import kiosko.audit.Audit;
import kiosko.audit.AuditSettings;
import kiosko.cli.job.SparkSql;
import kiosko.cli.output.GuaranteeOutput;
import kiosko.cli.output.JUnitReport;
import kiosko.cli.output.VerdictOutput;
import kiosko.cli.output.VerdictReport;
import kiosko.core.failure.RefusedException;
import kiosko.core.kafka.TopicAdmin;
import kiosko.core.time.StopSignal;
import kiosko.core.time.Time;
import kiosko.simulator.output.OutputAudit;
import kiosko.simulator.output.OutputSpec;
import kiosko.tables.snapshot.DimensionSnapshot;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "verify",
    header = "Audit the tables against the topic, record by record.",
    description = {
      "It waits for a running job to catch up, and exits with 1 unless every record is accounted for,",
      "the tables are as the job left them, and the share rejected is within max_rejected.",
      "With --job-output it audits your own job's output instead, by the orders' ids and values."
    },
    footer = {
      "  kiosko verify --incremental --json",
      "  kiosko verify --job-output topic:enriched --job-output-format json"
    })
final class VerifyCommand extends BaseCommand {
  @Option(
      names = "--wait",
      paramLabel = "TIME",
      description = "Also wait this long for a job that is not running yet.")
  Duration waitForJob = Duration.ZERO;

  @Option(
      names = "--incremental",
      description = "Read only what has changed since the last pass, and the older ids.")
  boolean incremental;

  @Mixin PipelineOptions pipeline;
  @Mixin KafkaOptions kafka;
  @Mixin TableOptions tables;
  @Mixin JobOutputOptions jobOutput;
  @Mixin JUnitOption junit;
  @Mixin JsonOption json;

  @Override
  public Integer call() throws IOException {
    junit.prepare(spec.name());
    VerdictReport report =
        jobOutput.spec().map(this::auditExternalJob).orElseGet(this::auditOwnTables);
    print(json.choose(report::json, report::lines));
    junit.write(() -> JUnitReport.of(spec.name(), report));
    return ExitCode.of(report.ok());
  }

  private VerdictReport auditExternalJob(OutputSpec output) {
    if (incremental) {
      throw new RefusedException(
          "--incremental audits only Kiosko's own tables. Leave it out, or leave out --job-output.");
    }
    boolean isDelta = output.kind() == OutputSpec.Kind.DELTA;
    if (output.isFolder()
        && !Files.isDirectory(Path.of(output.target(), isDelta ? "_delta_log" : ""))) {
      String what = isDelta ? "Delta table in" : "folder";
      throw new RefusedException("There is no %s %s. Check --job-output.", what, output.target());
    }
    // A pipeline with a mistake anywhere is not to be trusted.
    DimensionSnapshot.load(pipeline.load(), kafka.connection());
    try (TopicAdmin admin = new TopicAdmin(kafka.connection());
        OutputAudit audit =
            new OutputAudit(
                admin,
                pipeline.topic(),
                pipeline.load(),
                new SparkSql(),
                output,
                jobOutput.settleTimeouts(Duration.ZERO),
                new StopSignal(),
                Time.SYSTEM)) {
      return GuaranteeOutput.of(audit.ofOrdersSoFar(this::tell));
    }
  }

  private VerdictReport auditOwnTables() {
    AuditSettings settings =
        new AuditSettings(
            kafka.connection(),
            pipeline.givenTopic().orElse(null),
            pipeline.topic(),
            tables.out(pipeline),
            tables.spark(),
            waitForJob,
            incremental);
    return VerdictOutput.of(Audit.run(settings, this::tell));
  }
}
