package kiosko.simulator.output;

import static java.util.Objects.requireNonNullElse;
import static kiosko.core.failure.Setting.JOB_ID_FIELD;
import static kiosko.core.failure.Setting.JOB_OUTPUT_FORMAT;
import static kiosko.core.failure.Setting.JOB_OUTPUT_REGISTRY;
import static kiosko.core.failure.Setting.JOB_OUTPUT_SCHEMA;

import java.net.URI;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntFunction;
import kiosko.core.failure.Causes;
import kiosko.core.failure.RefusedException;
import kiosko.core.kafka.KafkaConnection;
import kiosko.core.text.Names;
import kiosko.schemas.avro.AvroSchemas;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.pipeline.Pipeline.WireFormat;
import kiosko.schemas.registry.SchemaRegistry;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.Field;
import kiosko.schemas.wire.AvroResolution;
import kiosko.schemas.wire.Framing;
import kiosko.schemas.wire.JsonTree;
import kiosko.simulator.reference.AvroWalker;
import kiosko.simulator.reference.ValueForm;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** Finds the id in a record of an external job's output topic. */
final class RecordIds {
  private final WireFormat encoding;
  private final Function<byte[], @Nullable Object[]> reader;

  RecordIds(OutputSpec spec, Pipeline pipeline, List<Field> id, KafkaConnection kafka) {
    this.encoding = requireNonNullElse(spec.encoding(), pipeline.wireFormat());
    Schema schema = spec.schema() != null ? spec.schema() : pipeline.avroSchema();
    URI registry = spec.registry() != null ? spec.registry() : pipeline.registry();
    this.reader =
        switch (encoding) {
          case JSON -> new JsonTree(id)::values;
          case AVRO -> plainAvro(schema, id);
          case CONFLUENT -> confluent(registry, spec.target(), kafka, id);
        };
  }

  @Nullable Object[] read(byte @Nullable [] value) {
    try {
      return reader.apply(Framing.requirePayload(value));
    } catch (BadValueException e) {
      String advice = Framing.advice(value, encoding, "give " + JOB_OUTPUT_FORMAT);
      throw new BadValueException(e.detail() + advice);
    }
  }

  private static Function<byte[], @Nullable Object[]> plainAvro(
      @Nullable Schema schema, List<Field> id) {
    if (schema == null) {
      throw new RefusedException(
          "Avro records cannot be read without their schema. Give it with %s.", JOB_OUTPUT_SCHEMA);
    }
    try {
      AvroWalker walker = upToId(schema, id);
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

  private static Function<byte[], @Nullable Object[]> confluent(
      @Nullable URI url, String topic, KafkaConnection kafka, List<Field> id) {
    if (url == null) {
      throw new RefusedException(
          "%s confluent needs %s URL.", JOB_OUTPUT_FORMAT, JOB_OUTPUT_REGISTRY);
    }
    IntFunction<Function<byte[], @Nullable Object[]>> readers =
        new SchemaRegistry(url, topic, kafka.clientProperties())
            .byId(
                writer -> {
                  try {
                    AvroWalker walker = upToId(writer.schema(), id);
                    return value -> walker.leadingValues(value, Framing.CONFLUENT_HEADER);
                  } catch (IllegalArgumentException | AvroRuntimeException e) {
                    throw new BadValueException(Causes.reason(e));
                  }
                },
                () -> {
                  JsonTree tree = new JsonTree(id);
                  return value ->
                      tree.values(
                          Arrays.copyOfRange(value, Framing.CONFLUENT_HEADER, value.length));
                });
    return value -> readers.apply(Framing.schemaId(value, 0, value.length)).apply(value);
  }

  /** Reads no further than the id, so that the job may add any fields after it. */
  private static AvroWalker upToId(Schema schema, List<Field> id) {
    List<String> names =
        schema.getFields().stream().map(member -> Names.normalize(member.name())).toList();
    int last =
        id.stream()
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
    return new AvroWalker(AvroResolution.bind(leading, id), id.size(), ValueForm.JAVA);
  }
}
