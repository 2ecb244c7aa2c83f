package kiosko.schemas.wire;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import kiosko.core.text.Utf8Text;
import kiosko.schemas.avro.AvroSchemas;
import kiosko.schemas.pipeline.Envelope;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.registry.SchemaRegistry;
import kiosko.schemas.registry.WriterSchema;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.Conversion;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.PathStep;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** Chooses and binds the reader for a pipeline's values, or for its keys. */
record Payloads(
    Pipeline pipeline, @Nullable SchemaRegistry registry, PayloadReader.Factory readers) {
  /** Debezium's values are looked at again once they are read, so they must be plain. */
  PayloadReader ofValues(List<Field> fields) {
    boolean direct = !pipeline.shape().envelope() && !Envelope.isFlattenedInto(pipeline.fields());
    return switch (pipeline.wireFormat()) {
      case JSON -> json(fields, readers.json(fields, direct));
      case AVRO -> plainAvro(requireNonNull(pipeline.avroSchema()), fields, direct);
      case CONFLUENT -> {
        IntFunction<PayloadReader> byId =
            requireNonNull(registry)
                .byId(
                    writer ->
                        avro(
                            writer,
                            pipeline.avroSchema(),
                            pipeline.declaresSchema(),
                            fields,
                            direct),
                    () -> json(fields, readers.json(fields, direct)));
        yield PayloadReader.framed(byId);
      }
    };
  }

  /** The paths of {@code fields} start at the key. */
  PayloadReader ofKeys(List<Field> fields) {
    return switch (pipeline.shape().keyFormat()) {
      case STRING -> text(fields, false);
      case LONG -> whole(fields);
      case JSON -> json(fields, text(fields, true));
      case AVRO -> {
        Schema schema = AvroSchemas.impliedBy(keyFields());
        yield avro(WriterSchema.of(schema), schema, true, fields, false);
      }
      case CONFLUENT ->
          PayloadReader.framed(
              requireNonNull(registry)
                  .forKeys()
                  .byId(
                      writer -> avro(writer, null, false, fields, false),
                      () -> json(fields, text(fields, true))));
    };
  }

  /** All that a key holds: the fields that are read from it, or else the id. */
  private List<Field> keyFields() {
    List<Field> inKey =
        pipeline.fields().stream().filter(field -> field.origin() == Field.Origin.KEY).toList();
    return (inKey.isEmpty() ? pipeline.idFields() : inKey)
        .stream().map(field -> field.at(Field.Origin.VALUE, field.from())).toList();
  }

  private PayloadReader json(List<Field> fields, PayloadReader reader) {
    return pipeline.shape().envelope() ? new ConnectJson(fields, reader) : reader;
  }

  private PayloadReader avro(
      WriterSchema writer,
      @Nullable Schema reader,
      boolean declared,
      List<Field> fields,
      boolean direct) {
    // A reader without the id serves only `where`, which must also see records of another name.
    boolean isOtherKind =
        reader != null
            && reader.getType() == Schema.Type.RECORD
            && !AvroResolution.hasNameOrAlias(reader, writer.schema().getName())
            && pipeline.shape().where() != null
            && fields.stream()
                .noneMatch(
                    field ->
                        field.origin() != Field.Origin.NONE
                            && pipeline.id().contains(field.name()));
    return readers.avro(
        AvroResolution.bind(
            writer, isOtherKind ? null : reader, declared, pipeline.shape().envelope(), fields),
        fields.size(),
        direct);
  }

  private PayloadReader plainAvro(Schema schema, List<Field> fields, boolean direct) {
    PayloadReader reader = avro(WriterSchema.of(schema), schema, true, fields, direct);
    if (!direct) {
      return reader;
    }
    PayloadReader trial = avro(WriterSchema.of(schema), schema, true, fields, false);
    List<Conversion> conversions = pipeline.conversions();
    int[] inValue = Field.ordinals(fields, field -> field.origin() == Field.Origin.VALUE);
    return (bytes, start, end, row) -> {
      reader.read(bytes, start, end, row);
      // A registry's header can be read as a few small numbers, which shifts every value after it.
      if (Framing.mayBeFramed(bytes, start, end)) {
        try {
          @Nullable Object[] shifted = new Object[row.length];
          trial.read(bytes, start + Framing.CONFLUENT_HEADER, end, shifted);
          IntStream.of(inValue).forEach(i -> conversions.get(i).applyNullable(shifted[i]));
        } catch (BadValueException notAnOrder) {
          return;
        }
        throw new BadValueException("the record also reads as an order behind a five-byte header");
      }
    };
  }

  /** Reads a key as text. It is parsed as JSON if {@code isJson}, or if a path goes into it. */
  private static PayloadReader text(List<Field> fields, boolean isJson) {
    JsonTree tree = new JsonTree(fields);
    List<List<PathStep>> paths = PathStep.pathsOf(fields);
    int[] wanted = Field.ordinals(fields, Field::isInValue);
    return (bytes, start, end, row) -> {
      if (!Utf8Text.isWellFormed(bytes, start, end) || (start < end && bytes[start] == 0)) {
        throw new BadValueException("it is not UTF-8 text. Check key_format");
      }
      String text = new String(bytes, start, end - start, UTF_8);
      for (int i : wanted) {
        row[i] = isJson || !paths.get(i).isEmpty() ? tree.valueInText(text, i, paths.get(i)) : text;
      }
    };
  }

  private static PayloadReader whole(List<Field> fields) {
    int[] wanted = Field.ordinals(fields, Field::isInValue);
    return (bytes, start, end, row) -> {
      if (end - start != Long.BYTES) {
        throw new BadValueException(
            "it has %,d bytes, where a long has 8. Check key_format", end - start);
      }
      for (int i : wanted) {
        row[i] = ByteBuffer.wrap(bytes).getLong(start);
      }
    };
  }
}
