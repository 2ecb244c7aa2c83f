package kiosko.audit.recompute;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.Conversion;
import kiosko.schemas.value.ValueType;
import kiosko.schemas.wire.Framing;
import kiosko.schemas.wire.JsonTree;
import kiosko.schemas.wire.SchemaRegistry;
import kiosko.tables.spark.SparkTypes;
import org.apache.avro.Schema;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/**
 * The audit's own reading of a record. It must agree with the job's on what is an order. Not
 * thread-safe.
 */
public final class Decoder {
  private final Pipeline pipeline;
  private final @Nullable SchemaRegistry registry;
  private final Conversion[] conversions;
  private final JsonTree json;
  private final Map<Integer, Optional<AvroWalker>> registered = new HashMap<>();
  private final @Nullable AvroWalker plain;

  public Decoder(Pipeline pipeline, @Nullable SchemaRegistry registry) {
    this.pipeline = pipeline;
    this.registry = registry;
    this.conversions =
        pipeline.fields().stream()
            .map(field -> new Conversion(field, pipeline.timezone()))
            .toArray(Conversion[]::new);
    this.json = new JsonTree(pipeline.fields());
    Schema schema = pipeline.avroSchema();
    this.plain = schema == null ? null : new AvroWalker(schema, schema, pipeline.fields());
  }

  /** The order's fields as Spark's rows hold them, or null if the record is malformed. */
  public @Nullable Object @Nullable [] decode(byte @Nullable [] value) {
    try {
      byte[] payload = Framing.requirePayload(value);
      return switch (pipeline.wireFormat()) {
        case JSON -> typed(json.values(payload), true);
        case CONFLUENT -> {
          Optional<AvroWalker> walker =
              registered.computeIfAbsent(Framing.schemaId(payload), this::walkerFor);
          yield walker.isEmpty()
              ? null
              : typed(walker.get().values(payload, Framing.CONFLUENT_HEADER), true);
        }
        case AVRO ->
            Framing.mayBeFramed(payload) && readsPastHeader(payload)
                ? null
                : typed(requireNonNull(plain).values(payload, 0), true);
      };
    } catch (BadValueException e) {
      return null;
    }
  }

  private boolean readsPastHeader(byte[] payload) {
    try {
      return typed(requireNonNull(plain).values(payload, Framing.CONFLUENT_HEADER), false).length
          > 0;
    } catch (BadValueException e) {
      return false;
    }
  }

  private Optional<AvroWalker> walkerFor(int id) {
    return requireNonNull(registry)
        .schema(id)
        .map(
            writer ->
                new AvroWalker(writer, requireNonNull(pipeline.avroSchema()), pipeline.fields()));
  }

  private @Nullable Object[] typed(@Nullable Object[] values, boolean requireAll) {
    for (int i = 0; i < values.length; i++) {
      ValueType type = pipeline.fields().get(i).type();
      Object value = values[i];
      if (value == null
          ? requireAll
          : !(value instanceof UTF8String && type.kind() == ValueType.Kind.STRING)) {
        values[i] =
            SparkTypes.internal(
                type,
                conversions[i].applyNullable(
                    value instanceof UTF8String ? value.toString() : value));
      }
    }
    return values;
  }
}
