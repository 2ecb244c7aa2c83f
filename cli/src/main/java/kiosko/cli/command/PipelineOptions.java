package kiosko.cli.command;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import kiosko.schemas.pipeline.PipelineFile;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Which pipeline, on which topic. */
final class PipelineOptions {
  @Option(
      names = "--pipeline",
      paramLabel = "FILE",
      description = "A pipeline file. Default: KIOSKO_PIPELINE, or Kiosko's own.")
  @Nullable Path file =
      Optional.ofNullable(System.getenv("KIOSKO_PIPELINE"))
          .filter(name -> !name.isEmpty())
          .map(Path::of)
          .orElse(null);

  @Option(
      names = "--topic",
      paramLabel = "NAME",
      converter = Converters.Topic.class,
      description = "Default: the pipeline's.")
  @Nullable String topic;

  private @Nullable PipelineFile loaded;

  PipelineFile load() {
    if (loaded == null) {
      loaded = file == null ? PipelineFile.builtIn() : PipelineFile.load(file);
    }
    return loaded;
  }

  String topic() {
    return topic != null ? topic : load().pipeline().topic();
  }

  /** Empty unless the user named a topic, or a pipeline that does. */
  Optional<String> givenTopic() {
    return file == null && topic == null ? Optional.empty() : Optional.of(topic());
  }

  /** The options as they were given, for a command that follows this one. */
  List<String> arguments() {
    return Stream.concat(
            Stream.ofNullable(file).flatMap(path -> Stream.of("--pipeline", path.toString())),
            Stream.ofNullable(topic).flatMap(name -> Stream.of("--topic", name)))
        .toList();
  }
}
