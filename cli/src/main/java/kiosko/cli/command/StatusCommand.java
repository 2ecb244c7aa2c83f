package kiosko.cli.command;

import static java.util.stream.Collectors.joining;
import static kiosko.schemas.text.Text.counted;
import static kiosko.schemas.text.Text.format;
import static kiosko.schemas.text.Text.grouped;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import kiosko.audit.report.Status;
import kiosko.cli.ExitCode;
import kiosko.cli.LogFile;
import kiosko.cli.option.JsonOption;
import kiosko.cli.option.KafkaOptions;
import kiosko.cli.option.PipelineOptions;
import kiosko.cli.option.TableOptions;
import kiosko.cli.output.Figures;
import kiosko.cli.output.Json;
import kiosko.cli.output.TextTable;
import kiosko.tables.ledger.JobState;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "status",
    header = "Show the job's position, lag and counts, running or not.",
    footer = "  kiosko status --out kiosko-data/orders")
public final class StatusCommand extends BaseCommand {
  @Mixin PipelineOptions pipeline;
  @Mixin KafkaOptions kafka;
  @Mixin TableOptions tables;
  @Mixin JsonOption json;

  @Override
  public Integer call() {
    LogFile.orTemporary();
    Status status = Status.of(tables.out(pipeline), kafka.connection());
    print(json.choose(() -> asJson(status), () -> lines(status)));
    return ExitCode.OK;
  }

  private static JsonNode asJson(Status status) {
    JobState state = status.record().state();
    ObjectNode json =
        Json.object()
            .put("topic", state.coverage().topic())
            .put("running", status.running())
            .put("lag", status.lag())
            .put("commit_sequence", status.record().sequence())
            .put("committed_at", committedAt(status))
            .put("dimensions_version", state.dimensionsVersion())
            .put("records", state.counts().records());
    ObjectNode offsets = json.putObject("offsets");
    state
        .coverage()
        .end()
        .byPartition()
        .forEach((partition, offset) -> offsets.put(partition.toString(), offset));
    return Json.putCounts(json, state.counts());
  }

  private List<String> lines(Status status) {
    JobState state = status.record().state();
    Long lag = status.lag();
    return new TextTable(column -> false)
        .add("job", status.running() ? "running" : "not running")
        .add(
            "topic",
            format("%s, read from %s", state.coverage().topic(), state.coverage().startedAt()))
        .add(
            "position",
            state.coverage().end().byPartition().entrySet().stream()
                .map(entry -> entry.getKey() + ":" + entry.getValue())
                .collect(joining(" ")))
        .add(
            "lag",
            lag == null
                ? "unknown: Kafka at " + kafka.connection() + " does not answer"
                : counted(lag, "offset"))
        .add("enriched", grouped(state.counts().enriched()))
        .add("rejected", Figures.rejects(state.counts()))
        .add("dimensions", "version " + state.dimensionsVersion())
        .add("last commit", status.record().sequence() + ", at " + committedAt(status))
        .lines("");
  }

  private static String committedAt(Status status) {
    return Instant.ofEpochMilli(status.record().committedAtMillis())
        .truncatedTo(ChronoUnit.SECONDS)
        .toString();
  }
}
