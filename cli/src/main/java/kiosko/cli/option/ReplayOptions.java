package kiosko.cli.option;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import kiosko.producer.replay.FileFeed;
import kiosko.producer.send.Feed;
import kiosko.schemas.failure.RefusedException;
import kiosko.schemas.pipeline.Pipeline;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** A file whose rows are sent in place of generated orders. */
public final class ReplayOptions {
  @Option(
      names = "--from",
      paramLabel = "FILE",
      description = "Send this CSV or JSON Lines file, gzipped or not.")
  @Nullable Path from;

  @Mixin CsvOptions csv;

  public Optional<Feed> feed(Pipeline pipeline, TrafficOptions traffic) {
    if (from == null) {
      return Optional.empty();
    }
    traffic.requireOnlyPacing();
    if (Files.exists(from) && !Files.isRegularFile(from)) {
      throw new RefusedException(
          "--from needs a regular file, which is read once to check it and once to send it; %s is not one.",
          from);
    }
    return Optional.of(new FileFeed(from, pipeline, csv.settings()));
  }
}
