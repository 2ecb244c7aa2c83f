package kiosko.inputs.dimension;

import java.io.Serializable;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import kiosko.core.failure.RefusedException;
import kiosko.core.kafka.KafkaConnection;
import kiosko.core.memory.MemoryBudget;
import kiosko.core.time.Time;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.pipeline.PipelineFile;
import kiosko.schemas.value.Field;
import org.jspecify.annotations.Nullable;

/** A pipeline with its dimensions read: all that is needed to enrich an order. */
public record LoadedPipeline(Pipeline pipeline, List<Dimension> dimensions)
    implements Serializable {
  /** The columns that Kiosko adds to each enriched row. */
  public static final List<String> RESERVED =
      List.of("kafka_partition", "kafka_offset", "dimensions_version", "commit_sequence");

  /** Refuses a dimension that is in a topic. */
  public static LoadedPipeline load(PipelineFile file) {
    return load(file, null);
  }

  public static LoadedPipeline load(PipelineFile file, @Nullable KafkaConnection kafka) {
    try (DimensionLoader loader =
        new DimensionLoader(file, kafka, MemoryBudget.ofThisProcess(), Time.SYSTEM)) {
      return loader.load();
    }
  }

  /** Refuses two columns of one name. */
  static LoadedPipeline of(Pipeline pipeline, List<Dimension> dimensions) {
    Map<String, String> owners = new HashMap<>();
    RESERVED.forEach(name -> owners.put(name, "Kiosko's own columns"));
    pipeline
        .fields()
        .forEach(field -> claim(owners, field.name(), keyOf(field), pipeline.source().fileName()));
    for (Dimension dimension : dimensions) {
      dimension
          .kept()
          .forEach(
              column -> claim(owners, column.name(), dimension.name(), dimension.spec().place()));
    }
    pipeline.derived().forEach(column -> claim(owners, column.name(), "columns", column.place()));
    return new LoadedPipeline(pipeline, dimensions);
  }

  private static String keyOf(Field field) {
    return field.isOfOrder() ? "fields" : field.isOfItem() ? "items" : "version";
  }

  /** The joined columns that have a value for each item, and not one for the order. */
  public Set<String> itemColumns() {
    return withDependents(Field.names(pipeline.fields().stream().filter(Field::isOfItem).toList()));
  }

  /** These columns, and those that are joined through any of them. */
  public Set<String> withDependents(Collection<String> columns) {
    Set<String> names = new HashSet<>(columns);
    for (Dimension dimension : dimensions) {
      if (dimension.isJoinedOn(names)) {
        names.addAll(Field.names(dimension.kept()));
      }
    }
    return names;
  }

  private static void claim(Map<String, String> owners, String name, String owner, String place) {
    String earlier = owners.put(name, owner);
    if (earlier != null) {
      throw new RefusedException(
          "%s: two columns would be named %s, one from %s and one from %s. Leave one out, or rename it: other_name: {type: TYPE, from: %s}.",
          place, name, earlier, owner, name);
    }
  }

  /** The order's fields, then the columns that each dimension keeps. */
  public List<Field> joinedColumns() {
    Stream<Field> kept = dimensions.stream().flatMap(dimension -> dimension.kept().stream());
    return Stream.concat(pipeline.fields().stream(), kept).toList();
  }
}
