package kiosko.simulator.output;

import static java.util.Objects.requireNonNullElse;

import java.net.URI;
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
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** Finds the id in a record of someone else's output topic. */
final class RecordIds {
  private final WireFormat encoding;
  private final Function<byte[], @Nullable Object[]> reader;

  RecordIds(OutputSpec spec, Pipeline pipeline, List<Field> id, KafkaConnection kafka) {
    this.encoding = requireNonNullElse(spec.encoding(), pipeline.wireFormat());
    this.reader =
        switch (encoding) {
          case JSON -> new JsonTree(id)::values;
          case AVRO -> plainAvro(spec.schema() != null ? spec.schema() : pipeline.avroSchema(), id);
          case CONFLUENT ->
              confluent(
                  spec.registry() != null ? spec.registry() : pipeline.registry(),
                  spec.target(),
                  kafka,
                  id);
        };
  }

  void read(byte @Nullable [] value, JobOutput.Sink sink) {
    try {
      sink.row(reader.apply(Framing.requirePayload(value)));
    } catch (BadValueException e) {
      sink.unreadable(
          e.detail()
              + Framing.advice(value, encoding)
                  .replace("set format: ", "give --job-output-format "));
    }
  }

  private static Function<byte[], @Nullable Object[]> plainAvro(
      @Nullable Schema schema, List<Field> id) {
    if (schema == null) {
      throw new RefusedException(
          "Avro records cannot be read without their schema. Give it with --job-output-schema.");
    }
    try {
      AvroWalker walker = upToId(schema, id);
      return value -> {
        @Nullable Object[] values = walker.leadingValues(value, 0);
        if (Framing.mayBeFramed(value) && String.valueOf(values[0]).isEmpty()) {
          throw new BadValueException("its id is empty");
        }
        return values;
      };
    } catch (IllegalArgumentException e) {
      throw new RefusedException(
          e,
          "Cannot find the id in the job's Avro records: %s Check --job-id-field and --job-output-schema.",
          Causes.reason(e) + ".");
    }
  }

  private static Function<byte[], @Nullable Object[]> confluent(
      @Nullable URI url, String topic, KafkaConnection kafka, List<Field> id) {
    if (url == null) {
      throw new RefusedException("--job-output-format confluent needs --job-output-registry URL.");
    }
    IntFunction<AvroWalker> walkers =
        new SchemaRegistry(url, topic, kafka.clientProperties())
            .byId(
                writer -> {
                  try {
                    return upToId(writer.schema(), id);
                  } catch (IllegalArgumentException | AvroRuntimeException e) {
                    throw new BadValueException(Causes.reason(e));
                  }
                });
    return value ->
        walkers.apply(Framing.schemaId(value)).leadingValues(value, Framing.CONFLUENT_HEADER);
  }

  /** Whatever follows the id may then be anything. */
  private static AvroWalker upToId(Schema schema, List<Field> id) {
    List<String> names =
        schema.getFields().stream().map(member -> Names.normalize(member.name())).toList();
    int last =
        id.stream()
            .mapToInt(
                field -> names.lastIndexOf(AvroSchemas.requireIn(schema, field).path().get(0)))
            .max()
            .orElseThrow();
    Schema leading =
        Schema.createRecord(
            "Leading",
            null,
            null,
            false,
            schema.getFields().stream()
                .limit(last + 1L)
                .map(member -> new Schema.Field(member, member.schema()))
                .toList());
    return new AvroWalker(AvroResolution.bind(leading, id), id.size());
  }
}
