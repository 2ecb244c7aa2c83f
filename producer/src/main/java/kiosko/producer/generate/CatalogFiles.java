package kiosko.producer.generate;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toSet;

import com.google.common.io.MoreFiles;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kiosko.core.failure.Causes;
import kiosko.core.failure.RunFailedException;
import kiosko.inputs.dimension.Dimension;
import kiosko.inputs.dimension.LoadedPipeline;
import kiosko.schemas.pipeline.Pipeline;

/** Writes a catalog out as dimension files, with the pipeline file that joins them. */
public final class CatalogFiles {
  public static final String STORES = "dim_store.csv";

  private static final String PRODUCTS = "dim_product.csv";
  private static final List<String> CITIES =
      List.of("Bogota", "Lima", "Santiago", "Quito", "Medellin", "Cusco", "Montevideo", "La Paz");
  private static final List<String> CATEGORIES = List.of("Drinks", "Food", "Drinks", "Electronics");

  private CatalogFiles() {}

  /** Returns the pipeline file. Files that are already there may have been edited, and are kept. */
  public static Path write(DataSet.Kind kind, Catalog catalog, String topic, Path folder) {
    Path builtIn = kind.pipeline().file();
    try {
      Files.createDirectories(folder);
      writeNew(
          folder.resolve(STORES),
          table(builtIn.resolveSibling(STORES), catalog.stores(), CatalogFiles::storeLine));
      writeNew(
          folder.resolve(PRODUCTS),
          table(builtIn.resolveSibling(PRODUCTS), catalog.products(), CatalogFiles::productLine));
      if (kind == DataSet.Kind.KIOSKO) {
        writeNew(
            folder.resolve("order.avsc"),
            Files.readAllLines(builtIn.resolveSibling("order.avsc")).stream());
      }
      Stream<String> pipeline =
          Files.readAllLines(builtIn).stream()
              .map(line -> line.startsWith("topic:") ? "topic: " + topic : line);
      return writeNew(folder.resolve("pipeline.yaml"), pipeline);
    } catch (IOException e) {
      throw new RunFailedException(
          e, "Cannot write the dimension files to %s: %s.", folder, Causes.reason(e));
    }
  }

  /** Whether a pipeline has the built-in one's rules, and exactly this catalog's keys. */
  public static boolean describes(LoadedPipeline loaded, DataSet dataSet) {
    Catalog catalog = dataSet.catalog();
    return rules(dataSet.kind().pipeline().pipeline()).equals(rules(loaded.pipeline()))
        && hasKeys(loaded.dimensions().get(0), catalog.stores(), Catalog::storeId)
        && hasKeys(loaded.dimensions().get(1), catalog.products(), Catalog::productId);
  }

  private static List<Object> rules(Pipeline pipeline) {
    return List.of(
        pipeline.fields(),
        pipeline.id(),
        pipeline.shape().versionColumns(),
        pipeline.shape().conditions().stream().map(Pipeline.DerivedColumn::expression).toList(),
        pipeline.derived().stream().map(Pipeline.DerivedColumn::expression).toList(),
        pipeline.dimensions().stream()
            .map(spec -> Arrays.asList(spec.join(), spec.optional(), spec.valid(), spec.columns()))
            .toList());
  }

  private static boolean hasKeys(Dimension dimension, int count, IntFunction<String> id) {
    return dimension.rows().stream()
        .map(row -> row.get(0))
        .collect(toSet())
        .equals(IntStream.range(0, count).mapToObj(id).collect(toSet()));
  }

  /** The row of the store that unmatched orders name, for runs that add it later. */
  public static String unknownStoreLine() {
    return OrderGenerator.UNKNOWN_STORE + ",Kiosko Nuevo,Quito";
  }

  /** Every catalog starts with the built-in rows. */
  private static Stream<String> table(Path builtIn, int rows, IntFunction<String> line)
      throws IOException {
    List<String> known = Files.readAllLines(builtIn);
    return IntStream.rangeClosed(0, rows)
        .mapToObj(i -> i < known.size() ? known.get(i) : line.apply(i - 1));
  }

  private static String storeLine(int store) {
    String city = CITIES.get(store % CITIES.size());
    return Catalog.storeId(store) + ",Kiosko " + (store + 1) + "," + city;
  }

  private static String productLine(int product) {
    BigDecimal cost = BigDecimal.valueOf(Catalog.listPriceCents(product) * 2L / 5, 2);
    String category = CATEGORIES.get(product % CATEGORIES.size());
    return Catalog.productId(product) + ",Producto " + (product + 1) + "," + category + "," + cost;
  }

  private static Path writeNew(Path file, Stream<String> lines) throws IOException {
    if (Files.notExists(file)) {
      Path partial = file.resolveSibling("." + UUID.randomUUID() + ".partial");
      MoreFiles.asCharSink(partial, UTF_8).writeLines(lines, "\n");
      Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
    }
    return file;
  }
}
