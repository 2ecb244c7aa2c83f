package kiosko.cli.command;

import java.io.IOException;
import java.net.URI;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import kiosko.cli.output.ShellCommand;
import kiosko.core.failure.Causes;
import kiosko.core.failure.RefusedException;
import kiosko.core.failure.RunFailedException;
import kiosko.core.kafka.KafkaConnection;
import kiosko.inputs.draft.PipelineDraft;
import kiosko.inputs.draft.RecordSample;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "init",
    header = "Draft a pipeline file from a topic or a file of orders, and CSV files to join.",
    description =
        "It guesses the format, the types, the items, the id, the version and the joins, and never overwrites a file.",
    footer = {
      "  kiosko init --topic orders stores.csv products.csv",
      "  kiosko init orders.csv stores.csv products.csv"
    })
final class InitCommand extends BaseCommand {
  @Parameters(
      paramLabel = "FILE",
      description =
          "Some orders, as CSV or JSON Lines, unless --topic is given. Then the CSV files to join them to.")
  List<Path> files = new ArrayList<>();

  @Option(
      names = "--topic",
      paramLabel = "NAME",
      converter = Converters.Topic.class,
      description = "Read up to 10,000 of this topic's first records.")
  @Nullable String topic;

  @Option(
      names = "--registry",
      paramLabel = "URL",
      description =
          "The topic's schema registry. Default: the command config's schema.registry.url.")
  @Nullable URI registry;

  @Option(
      names = "--pipeline",
      paramLabel = "FILE",
      description = "The file to write, or - for standard output. Default: pipeline.yaml.")
  Path file = Path.of("pipeline.yaml");

  @Mixin CsvOptions csv;
  @Mixin KafkaOptions kafka;

  @Override
  public Integer call() {
    if (topic == null && files.isEmpty()) {
      throw new RefusedException(
          "init needs some orders: give --topic NAME, or a CSV or JSON Lines file.");
    }
    // The URL may hold a password, which a message about a missing file would show.
    if (files.stream().anyMatch(path -> path.toString().startsWith("jdbc:"))) {
      throw new RefusedException(
          "init reads no database. Leave the URL out, and add that dimension to the draft as docs/dimensions.md shows.");
    }
    Path folder = file.toAbsolutePath().resolveSibling("");
    PipelineDraft draft =
        topic == null
            ? PipelineDraft.ofFile(
                files.get(0), files.subList(1, files.size()), folder, csv.settings())
            : PipelineDraft.ofRecords(sample(topic), files, folder, csv.settings());
    draft.doubts().forEach(this::tell);
    if (file.toString().equals("-")) {
      print(draft.text().lines().toList());
      return ExitCode.OK;
    }
    try {
      Files.writeString(file, draft.text(), StandardOpenOption.CREATE_NEW);
    } catch (FileAlreadyExistsException e) {
      throw new RefusedException(
          e, "%s exists, and init overwrites nothing. Name another file with --pipeline.", file);
    } catch (IOException e) {
      throw new RunFailedException(e, "Cannot write %s: %s.", file, Causes.reason(e));
    }
    List<String> arguments = new ArrayList<>(List.of("--pipeline", file.toString()));
    if (topic == null) {
      arguments.addAll(List.of("--from", files.get(0).toString()));
    }
    arguments.addAll(topic == null ? csv.arguments() : kafka.arguments());
    print(
        List.of(
            "Wrote " + file + ". Read it, above all its id, and then:",
            "  " + ShellCommand.of("check", arguments) + " --sample 1000",
            "  " + ShellCommand.of(topic == null ? "demo" : "enrich", arguments)));
    return ExitCode.OK;
  }

  private RecordSample sample(String name) {
    KafkaConnection connection = kafka.connection();
    String url =
        registry != null
            ? registry.toString()
            : connection.clientProperties().getOrDefault("schema.registry.url", "");
    // A pipeline names one address, and holds no password.
    String plain = url.replaceAll("\\s*,.*|(?<=://)[^/]*@|/+$", "");
    boolean isUrl = plain.matches("https?://[\\w.:\\[\\]-]+(/[\\w./-]*)?");
    if (registry != null && !isUrl) {
      throw new RefusedException("--registry takes a URL such as http://localhost:8081.");
    }
    return RecordSample.ofTopic(connection, name, isUrl ? URI.create(plain) : null);
  }
}
