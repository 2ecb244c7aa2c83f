package kiosko.cli.command;

import static kiosko.core.text.Text.format;

import java.nio.file.Path;
import java.util.Optional;
import kiosko.producer.generate.Catalog;
import kiosko.producer.generate.CatalogFiles;
import kiosko.producer.generate.DataSet;
import kiosko.schemas.pipeline.PipelineFile;
import picocli.CommandLine.Option;

/** The stores and products of generated orders. */
final class CatalogOptions {
  @Option(
      names = "--stores",
      paramLabel = "N",
      description = "A larger world; its dimension files are written out. Default: 3.")
  int stores = Catalog.KIOSKO.stores();

  @Option(names = "--products", paramLabel = "N", description = "Default: 4.")
  int products = Catalog.KIOSKO.products();

  @Option(
      names = "--skew",
      paramLabel = "S",
      description = "Zipf's exponent for stores and products, such as 1.1.")
  double skew;

  Catalog catalog() {
    return new Catalog(stores, products, skew);
  }

  /**
   * The user's pipeline; or else, if the built-in dimensions are too small for this catalog, one
   * written under {@code dir}.
   */
  PipelineFile pipeline(PipelineOptions given, Path dir) {
    return writeIfNeeded(given, dir).map(PipelineFile::load).orElseGet(given::load);
  }

  Optional<Path> writeIfNeeded(PipelineOptions given, Path dir) {
    if (given.file != null
        || (stores <= Catalog.KIOSKO.stores() && products <= Catalog.KIOSKO.products())) {
      return Optional.empty();
    }
    // Named for its size, so that two catalogs never share files.
    String folder = format("%s-world-%dx%d", given.topic(), stores, products);
    return Optional.of(
        CatalogFiles.write(DataSet.Kind.KIOSKO, catalog(), given.topic(), dir.resolve(folder)));
  }
}
