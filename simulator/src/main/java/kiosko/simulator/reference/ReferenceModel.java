package kiosko.simulator.reference;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import kiosko.core.kafka.KafkaConnection;
import kiosko.inputs.dimension.Dimension;
import kiosko.inputs.dimension.LoadedPipeline;
import kiosko.inputs.dimension.RowLifetimes;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.registry.SchemaRegistry;
import org.jspecify.annotations.Nullable;

/** What a pipeline should make of a record, worked out without the job's code. */
public final class ReferenceModel implements Serializable {
  private final LoadedPipeline loaded;
  private final List<RowLifetimes> lifetimes;
  private final @Nullable SchemaRegistry registry;
  private final ValueForm form;
  private final int[] idOrdinals;
  private transient @Nullable List<ReferenceJoin> joins;

  public ReferenceModel(
      LoadedPipeline loaded, KafkaConnection kafka, String topic, ValueForm form) {
    this(
        loaded,
        Collections.nCopies(loaded.dimensions().size(), RowLifetimes.UNCHANGING),
        kafka,
        topic,
        form);
  }

  /** For dimensions that hold the rows of several snapshots. */
  public ReferenceModel(
      LoadedPipeline loaded,
      List<RowLifetimes> lifetimes,
      KafkaConnection kafka,
      String topic,
      ValueForm form) {
    this.lifetimes = lifetimes;
    Pipeline pipeline = loaded.pipeline();
    this.loaded = loaded;
    this.registry = SchemaRegistry.of(pipeline, topic, kafka.clientProperties()).orElse(null);
    this.form = form;
    this.idOrdinals = pipeline.idFields().stream().mapToInt(pipeline.fields()::indexOf).toArray();
  }

  public LoadedPipeline loaded() {
    return loaded;
  }

  public ReferenceDecoder newDecoder() {
    return new ReferenceDecoder(loaded.pipeline(), registry, form);
  }

  /** One that reads no field, and so accepts any well-formed JSON or Avro. */
  public ReferenceDecoder newSyntaxChecker() {
    return new ReferenceDecoder(loaded.pipeline().withoutFields(), registry, form);
  }

  /** One for each dimension, in order. They are built once in each JVM. */
  public synchronized List<ReferenceJoin> joins() {
    if (joins == null) {
      List<ReferenceJoin> built = new ArrayList<>();
      int next = loaded.pipeline().fields().size();
      for (Dimension dimension : loaded.dimensions()) {
        built.add(new ReferenceJoin(dimension, lifetimes.get(built.size()), loaded, next, form));
        next += dimension.kept().size();
      }
      joins = built;
    }
    return joins;
  }

  /** Each field of the order's id, as text. */
  public List<String> idOf(@Nullable Object[] order) {
    List<String> parts = new ArrayList<>(idOrdinals.length);
    for (int ordinal : idOrdinals) {
      parts.add(form.print(loaded.pipeline().fields().get(ordinal).type(), order[ordinal]));
    }
    return parts;
  }
}
