package kiosko.simulator.output;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;
import static kiosko.core.failure.Setting.JOB_ID_FIELD;
import static kiosko.core.failure.Setting.JOB_OUTPUT_FORMAT;
import static kiosko.core.failure.Setting.JOB_OUTPUT_REGISTRY;
import static kiosko.core.failure.Setting.JOB_OUTPUT_SCHEMA;

import java.io.IOException;
import java.net.URI;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import kiosko.core.failure.Causes;
import kiosko.core.failure.RefusedException;
import kiosko.core.kafka.KafkaConnection;
import kiosko.core.text.Names;
import kiosko.schemas.avro.AvroSchemas;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.pipeline.Pipeline.WireFormat;
import kiosko.schemas.pipeline.RegistryUrl;
import kiosko.schemas.registry.SchemaRegistry;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.Field;
import kiosko.schemas.wire.AvroResolution;
import kiosko.schemas.wire.AvroWalker;
import kiosko.schemas.wire.Framing;
import kiosko.schemas.wire.JsonTree;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** Finds fields in the records of an external job's output topic. */
final class RecordFields {
  /** In place of a value, so that its row counts as wrong and its order not as lost. */
  private record Unreadable(String why) {
    @Override
    public String toString() {
      return "that cannot be read (" + why + ")";
    }
  }

  private final WireFormat encoding;
  private final int keyLength;
  private final @Nullable Schema schema;
  private final @Nullable SchemaRegistry registry;
  private final Function<byte[], Set<String>> names;

  /** Refuses a schema that lacks the {@code key}. */
  RecordFields(OutputSpec spec, Pipeline pipeline, List<Field> key, KafkaConnection kafka) {
    URI url =
        spec.registry() != null
            ? spec.registry()
            : Optional.ofNullable(pipeline.registry()).map(RegistryUrl::resolve).orElse(null);
    this.keyLength = key.size();
    this.encoding = requireNonNullElse(spec.encoding(), pipeline.wireFormat());
    this.schema = spec.schema() != null ? spec.schema() : pipeline.avroSchema();
    this.registry =
        url == null ? null : new SchemaRegistry(url, spec.target(), kafka.clientProperties());
    // Without a schema of its own, nothing is known of a record past its id.
    Set<String> declared = spec.schema() == null ? Set.of() : namesIn(spec.schema());
    this.names =
        switch (encoding) {
          case JSON -> value -> namesIn(value, 0);
          case AVRO -> value -> declared;
          case CONFLUENT -> {
            IntFunction<Function<byte[], Set<String>>> byId =
                requireRegistry()
                    .byId(
                        writer -> {
                          Set<String> known = namesIn(writer.schema());
                          return value -> known;
                        },
                        () -> value -> namesIn(value, Framing.CONFLUENT_HEADER));
            yield value -> byId.apply(Framing.schemaId(value, 0, value.length)).apply(value);
          }
        };
    var unused = reader(key);
  }

  /**
   * Its members that hold a single value. None if it cannot be read, which {@link #reader} reports.
   */
  Set<String> namesIn(byte @Nullable [] value) {
    try {
      return names.apply(Framing.requirePayload(value));
    } catch (BadValueException e) {
      return Set.of();
    }
  }

  /**
   * {@code fields} start with the key. The reader throws {@link BadValueException} for a record
   * that it cannot read.
   */
  Function<byte @Nullable [], @Nullable Object[]> reader(List<Field> fields) {
    Function<byte[], @Nullable Object[]> reader =
        switch (encoding) {
          case JSON -> json(fields);
          case AVRO -> plainAvro(schema, fields);
          case CONFLUENT -> confluent(requireRegistry(), fields);
        };
    return value -> {
      try {
        return reader.apply(Framing.requirePayload(value));
      } catch (BadValueException e) {
        throw new BadValueException(
            e.detail() + Framing.advice(value, encoding, "give " + JOB_OUTPUT_FORMAT));
      }
    };
  }

  private SchemaRegistry requireRegistry() {
    if (registry == null) {
      throw new RefusedException(
          "%s confluent needs %s URL.", JOB_OUTPUT_FORMAT, JOB_OUTPUT_REGISTRY);
    }
    return registry;
  }

  private static Set<String> namesIn(Schema record) {
    Set<Schema.Type> several = Set.of(Schema.Type.RECORD, Schema.Type.ARRAY, Schema.Type.MAP);
    return record.getFields().stream()
        .filter(member -> !several.contains(AvroSchemas.withoutNull(member.schema()).getType()))
        .map(member -> Names.normalize(member.name()))
        .collect(toSet());
  }

  private static Set<String> namesIn(byte[] json, int start) {
    try {
      return JsonTree.MAPPER.readTree(json, start, json.length - start).properties().stream()
          .filter(member -> member.getValue().isValueNode())
          .map(member -> Names.normalize(member.getKey()))
          .collect(toSet());
    } catch (IOException | NumberFormatException e) {
      throw JsonTree.notJson(e);
    }
  }

  private Function<byte[], @Nullable Object[]> json(List<Field> fields) {
    JsonTree whole = new JsonTree(fields);
    List<JsonTree> each = fields.stream().map(field -> new JsonTree(List.of(field))).toList();
    return value -> {
      try {
        return whole.values(value);
      } catch (BadValueException someFieldIsBad) {
        return fieldByField(each, value);
      }
    };
  }

  private @Nullable Object[] fieldByField(List<JsonTree> readers, byte[] json) {
    @Nullable Object[] values = new Object[readers.size()];
    for (int i = 0; i < values.length; i++) {
      try {
        values[i] = readers.get(i).values(json)[0];
      } catch (BadValueException e) {
        if (i < keyLength) {
          throw e;
        }
        values[i] = new Unreadable(e.detail());
      }
    }
    return values;
  }

  private static Function<byte[], @Nullable Object[]> plainAvro(
      @Nullable Schema schema, List<Field> fields) {
    if (schema == null) {
      throw new RefusedException(
          "Avro records cannot be read without their schema. Give it with %s.", JOB_OUTPUT_SCHEMA);
    }
    try {
      AvroWalker walker = upToLast(schema, fields);
      return value -> {
        @Nullable Object[] values = walker.leadingValues(value, 0);
        if (Framing.mayBeFramed(value, 0, value.length) && String.valueOf(values[0]).isEmpty()) {
          throw new BadValueException("its id is empty");
        }
        return values;
      };
    } catch (IllegalArgumentException e) {
      throw new RefusedException(
          e,
          "Cannot find the id in the job's Avro records: %s. Check %s and %s.",
          Causes.reason(e),
          JOB_ID_FIELD,
          JOB_OUTPUT_SCHEMA);
    }
  }

  private Function<byte[], @Nullable Object[]> confluent(
      SchemaRegistry registry, List<Field> fields) {
    IntFunction<Function<byte[], @Nullable Object[]>> readers =
        registry.byId(
            writer -> {
              try {
                AvroWalker walker = upToLast(writer.schema(), presentIn(writer.schema(), fields));
                return value -> walker.leadingValues(value, Framing.CONFLUENT_HEADER);
              } catch (IllegalArgumentException | AvroRuntimeException e) {
                throw new BadValueException(Causes.reason(e));
              }
            },
            () -> {
              Function<byte[], @Nullable Object[]> json = json(fields);
              return value ->
                  json.apply(Arrays.copyOfRange(value, Framing.CONFLUENT_HEADER, value.length));
            });
    return value -> readers.apply(Framing.schemaId(value, 0, value.length)).apply(value);
  }

  /** A compared field that one of the job's schemas lacks is null, as it is in JSON. */
  private List<Field> presentIn(Schema schema, List<Field> fields) {
    Set<String> present = namesIn(schema);
    return Stream.concat(
            fields.stream().limit(keyLength),
            fields.stream()
                .skip(keyLength)
                .map(field -> present.contains(field.name()) ? field : field.unread()))
        .toList();
  }

  /** Reads no further than those fields, so that the job may add any after them. */
  private static AvroWalker upToLast(Schema schema, List<Field> fields) {
    List<String> names =
        schema.getFields().stream().map(member -> Names.normalize(member.name())).toList();
    int last =
        fields.stream()
            .filter(Field::isInValue)
            .mapToInt(
                field -> names.lastIndexOf(AvroSchemas.requireIn(schema, field).path().get(0)))
            .max()
            .orElseThrow();
    List<Schema.Field> members =
        schema.getFields().stream()
            .limit(last + 1L)
            .map(member -> new Schema.Field(member, member.schema()))
            .toList();
    Schema leading = Schema.createRecord("Leading", null, null, false, members);
    return new AvroWalker(AvroResolution.bind(leading, fields), fields.size());
  }
}
