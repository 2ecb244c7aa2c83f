package kiosko.cli.option;

import static kiosko.schemas.text.Text.format;

import java.nio.file.Path;
import java.util.Optional;
import kiosko.producer.generate.World;
import kiosko.producer.generate.WorldFiles;
import kiosko.schemas.pipeline.PipelineFile;
import picocli.CommandLine.Option;

/** The stores and products of generated orders. */
public final class WorldOptions {
  @Option(
      names = "--stores",
      paramLabel = "N",
      description = "A larger world; its dimension files are written out. Default: 3.")
  int stores = World.KIOSKO.stores();

  @Option(names = "--products", paramLabel = "N", description = "Default: 4.")
  int products = World.KIOSKO.products();

  @Option(
      names = "--skew",
      paramLabel = "S",
      description = "Zipf's exponent for stores and products, such as 1.1.")
  double skew;

  public World world() {
    return new World(stores, products, skew);
  }

  /**
   * The user's pipeline; or else, if the built-in dimensions are too small for this world, one
   * written under {@code dir}.
   */
  public PipelineFile pipeline(PipelineOptions given, Path dir) {
    return writeIfNeeded(given, dir).map(PipelineFile::load).orElseGet(given::load);
  }

  public Optional<Path> writeIfNeeded(PipelineOptions given, Path dir) {
    if (given.givenFile().isPresent()
        || (stores <= World.KIOSKO.stores() && products <= World.KIOSKO.products())) {
      return Optional.empty();
    }
    // Named for its size, so that two worlds never share files.
    return Optional.of(
        WorldFiles.write(
            world(),
            given.topic(),
            dir.resolve(format("%s-world-%dx%d", given.topic(), stores, products))));
  }
}
