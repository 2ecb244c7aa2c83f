package kiosko.cli.command;

import java.nio.file.Path;
import java.util.Optional;
import kiosko.producer.replay.FileSource;
import kiosko.producer.replay.OrderFile;
import kiosko.producer.send.RecordSource;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.registry.SchemaRegistry;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** A file whose rows are sent in place of generated orders. */
final class ReplayOptions {
  @Option(
      names = "--from",
      paramLabel = "FILE",
      description = "Take the orders from this CSV or JSON Lines file, gzipped or not.")
  @Nullable Path from;

  @Mixin CsvOptions csv;

  Optional<OrderFile> orders(Pipeline pipeline) {
    return Optional.ofNullable(from).map(file -> new OrderFile(file, pipeline, csv.settings()));
  }

  Optional<RecordSource> source(
      Pipeline pipeline, @Nullable SchemaRegistry registry, TrafficOptions traffic) {
    if (from != null) {
      traffic.requireOnlyPacing();
    }
    return orders(pipeline).map(file -> new FileSource(file, registry));
  }
}
