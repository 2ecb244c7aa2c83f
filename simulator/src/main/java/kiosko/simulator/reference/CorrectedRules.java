package kiosko.simulator.reference;

import com.google.common.primitives.Booleans;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kiosko.core.text.Names;
import kiosko.schemas.avro.AvroSchemas;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.registry.SchemaRegistry;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.PathStep;
import kiosko.schemas.value.ValueType;
import kiosko.spark.row.SparkTypes;
import org.apache.avro.Schema;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/**
 * Where the first release read a record otherwise than today's. A row that it stored is {@code
 * legacy} if it differs only there, and wrong if it differs anywhere else.
 */
public final class CorrectedRules {
  private final ReferenceDecoder whole;
  private final ReferenceDecoder structure;
  private final boolean[] corrected;
  private final boolean isAvro;

  CorrectedRules(Pipeline pipeline, @Nullable SchemaRegistry registry) {
    this.isAvro = pipeline.wireFormat() == Pipeline.WireFormat.AVRO;
    this.whole = new ReferenceDecoder(pipeline, registry);
    this.structure = new ReferenceDecoder(pipeline.withoutFields(), registry);
    this.corrected =
        Booleans.toArray(pipeline.fields().stream().map(fieldsOf(pipeline)::contains).toList());
  }

  /** The fields that may have had another value, without the record's being malformed today. */
  public static List<Field> fieldsOf(Pipeline pipeline) {
    // Which schema an id meant, and which of its members a name did, are not on record.
    if (pipeline.wireFormat() == Pipeline.WireFormat.CONFLUENT) {
      return pipeline.fields();
    }
    List<List<PathStep>> paths = PathStep.pathsOf(pipeline.fields());
    return IntStream.range(0, paths.size())
        .filter(
            i ->
                hasCorrectedZone(pipeline.fields().get(i))
                    || paths.get(i).stream().anyMatch(step -> !step.taken().isEmpty())
                    || hasTwinInSchema(pipeline.avroSchema(), paths.get(i)))
        .mapToObj(pipeline.fields()::get)
        .toList();
  }

  /** The order's values, with null in place of those that may have been others. */
  public @Nullable Object[] uncorrected(@Nullable Object[] order) {
    @Nullable Object[] values = Arrays.copyOf(order, corrected.length);
    for (int i = 0; i < values.length; i++) {
      // A double that had been a float kept that float's noise, and is now read without it.
      Object value =
          (isAvro && values[i] instanceof Decimal decimal)
              ? (Object) (double) decimal.toFloat()
              : values[i];
      values[i] = corrected[i] ? null : value;
    }
    return values;
  }

  /** Why a record that is well-formed JSON or Avro is no order today; empty for any other. */
  public Optional<String> refusal(byte @Nullable [] value) {
    try {
      @Nullable Object[] unused = whole.require(value);
      return Optional.empty();
    } catch (BadValueException e) {
      return Optional.of(e.detail()).filter(detail -> structure.decode(value) != null);
    }
  }

  /** Keys were trimmed only of ASCII, so such an order may have matched nothing. */
  public static boolean hasUnicodePadding(@Nullable Object[] order) {
    return Stream.of(order)
        .anyMatch(
            value ->
                value instanceof UTF8String text
                    && !text.trimAll().equals(SparkTypes.trimmed(text)));
  }

  /** A date given as its midnight, or a zone given by name or in a pattern's quotes. */
  private static boolean hasCorrectedZone(Field field) {
    String pattern = field.timeFormat();
    return field.type().kind() == ValueType.Kind.DATE
        || (pattern != null && pattern.replace("'T'", "").matches(".*[zv'+].*|.*-\\d.*"));
  }

  private static boolean hasTwinInSchema(@Nullable Schema schema, List<PathStep> path) {
    if (schema == null || path.isEmpty() || schema.getType() != Schema.Type.RECORD) {
      return false;
    }
    List<Schema.Field> members =
        schema.getFields().stream()
            .filter(member -> Names.normalize(member.name()).equals(path.get(0).normal()))
            .toList();
    return members.size() != 1
        || hasTwinInSchema(
            AvroSchemas.withoutNull(members.get(0).schema()), path.subList(1, path.size()));
  }
}
