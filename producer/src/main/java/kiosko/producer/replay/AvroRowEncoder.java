package kiosko.producer.replay;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;

import com.google.common.primitives.Ints;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.nio.ByteBuffer;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.IntStream;
import kiosko.core.failure.RefusedException;
import kiosko.core.text.Names;
import kiosko.core.text.Text;
import kiosko.schemas.avro.AvroSchemas;
import kiosko.schemas.avro.AvroTime;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.Items;
import kiosko.schemas.value.Numbers;
import kiosko.schemas.value.PathStep;
import kiosko.schemas.value.ValueType;
import org.apache.avro.AvroTypeException;
import org.apache.avro.Conversions;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.BinaryEncoder;
import org.apache.avro.io.EncoderFactory;
import org.jspecify.annotations.Nullable;

/** Fills the pipeline's Avro schema from a row. What the row lacks takes the schema's default. */
final class AvroRowEncoder implements RowEncoder {
  /** Makes the Avro value of one part of the schema from a row. */
  private interface DatumMaker {
    @Nullable Object apply(@Nullable Object[] values);
  }

  private final Pipeline pipeline;
  private final List<List<PathStep>> paths;
  private final DatumMaker root;
  private final GenericDatumWriter<Object> writer;
  private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
  private final BinaryEncoder encoder = EncoderFactory.get().directBinaryEncoder(bytes, null);

  AvroRowEncoder(Pipeline pipeline) {
    Schema schema = requireNonNull(pipeline.avroSchema());
    this.pipeline = pipeline;
    this.paths = PathStep.pathsOf(pipeline.fields());
    this.root =
        record(
            schema,
            IntStream.of(Field.ordinals(pipeline.fields(), Field::isInValue)).boxed().toList(),
            List.of());
    this.writer = new GenericDatumWriter<>(schema);
  }

  @Override
  public byte[] encode(@Nullable Object[] values) {
    bytes.reset();
    try {
      writer.write(root.apply(values), encoder);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  /** {@code under} are the ordinals of the fields that lie at or below {@code path}. */
  private DatumMaker record(Schema schema, List<Integer> under, List<String> path) {
    List<String> names = AvroSchemas.memberNames(schema);
    Map<Optional<String>, List<Integer>> byMember =
        under.stream()
            .collect(groupingBy(i -> paths.get(i).get(path.size()).pick(names, Names::normalize)));
    List<DatumMaker> members = new ArrayList<>();
    for (Schema.Field member : schema.getFields()) {
      List<Integer> inside = byMember.getOrDefault(Optional.of(member.name()), List.of());
      members.add(member(member, inside, Names.append(path, member.name())));
    }
    return values -> {
      GenericRecord record = new GenericData.Record(schema);
      for (int i = 0; i < members.size(); i++) {
        record.put(i, members.get(i).apply(values));
      }
      return record;
    };
  }

  /** An entry whose fields are all null is left out. */
  private DatumMaker map(Schema schema, List<Integer> under, List<String> path) {
    Map<String, List<Integer>> byKey =
        under.stream().collect(groupingBy(i -> paths.get(i).get(path.size()).exact()));
    Map<String, DatumMaker> entries = new TreeMap<>();
    byKey.forEach(
        (key, fields) ->
            entries.put(key, value(schema.getValueType(), fields, Names.append(path, key), true)));
    return values -> {
      Map<String, Object> map = new TreeMap<>();
      entries.forEach(
          (key, entry) ->
              Optional.ofNullable(entry.apply(values)).ifPresent(value -> map.put(key, value)));
      return map;
    };
  }

  private DatumMaker member(Schema.Field member, List<Integer> under, List<String> path) {
    boolean nullable = member.schema().isNullable();
    if (under.isEmpty()) {
      if (!member.hasDefaultValue() && !nullable) {
        throw new RefusedException(
            "The schema needs %s, which has no default. Add it to fields, so that it is read from the file.",
            String.join(".", path));
      }
      Object fallback = member.hasDefaultValue() ? GenericData.get().getDefaultValue(member) : null;
      return values -> fallback;
    }
    return value(member.schema(), under, path, nullable);
  }

  private DatumMaker value(
      Schema declared, List<Integer> under, List<String> path, boolean nullable) {
    Schema schema = AvroSchemas.withoutNull(declared);
    // If a date and a timestamp share a path, the timestamp is written.
    int source =
        under.stream()
            .filter(i -> pipeline.fields().get(i).type().kind() == ValueType.Kind.TIMESTAMP)
            .findFirst()
            .orElse(under.get(0));
    Field first = pipeline.fields().get(source);
    DatumMaker present;
    if (schema.getType() == Schema.Type.RECORD) {
      present = record(schema, under, path);
    } else if (schema.getType() == Schema.Type.ARRAY) {
      int[] inItem =
          Field.ordinals(pipeline.fields(), field -> field.origin() == Field.Origin.ITEM);
      DatumMaker element = value(schema.getElementType(), Ints.asList(inItem), List.of(), false);
      present = values -> Items.rowsIn(values[source]).stream().map(element::apply).toList();
    } else if (schema.getType() == Schema.Type.MAP) {
      present = map(schema, under, path);
    } else {
      Function<Object, Object> leaf = leaf(schema, first);
      present =
          values -> {
            Object value = values[source];
            if (value == null) {
              throw new BadValueException(
                  "%s has no value, which the Avro schema does not allow", first.name());
            }
            return leaf.apply(value);
          };
    }
    int[] ordinals = Ints.toArray(under);
    return values -> nullable && areNull(values, ordinals) ? null : present.apply(values);
  }

  private static boolean areNull(@Nullable Object[] values, int[] ordinals) {
    for (int ordinal : ordinals) {
      if (values[ordinal] != null) {
        return false;
      }
    }
    return true;
  }

  private Function<Object, Object> leaf(Schema schema, Field field) {
    ZoneId zone = field.zoneOr(pipeline.timezone());
    Optional<AvroTime> time = AvroTime.of(schema);
    if (time.isPresent() && field.type().isTime()) {
      return value -> {
        OptionalLong exact = time.get().write(RowEncoder.zoned(value, zone));
        long count = exact.orElseThrow(() -> mismatch(field, value, schema));
        return time.get() == AvroTime.DATE ? (Object) (int) count : (Object) count;
      };
    }
    Function<Object, Object> prepare = RowEncoder.writer(field, zone);
    return value -> {
      try {
        return plain(schema, prepare.apply(value))
            .orElseThrow(() -> mismatch(field, value, schema));
      } catch (ArithmeticException | IllegalArgumentException | AvroTypeException e) {
        throw mismatch(field, value, schema);
      }
    };
  }

  private static Optional<Object> plain(Schema schema, Object value) {
    if (schema.getLogicalType() instanceof LogicalTypes.Decimal decimal) {
      Conversions.DecimalConversion conversion = new Conversions.DecimalConversion();
      BigDecimal number = Numbers.exact(value);
      return Optional.of(
          schema.getType() == Schema.Type.FIXED
              ? conversion.toFixed(number, schema, decimal)
              : conversion.toBytes(number, schema, decimal));
    }
    if ((value instanceof Integer && schema.getType() == Schema.Type.INT)
        || (value instanceof Long && schema.getType() == Schema.Type.LONG)) {
      return Optional.of(value);
    }
    String text =
        value instanceof BigDecimal decimal
            ? decimal.stripTrailingZeros().toPlainString()
            : value.toString();
    if (AvroSchemas.isFixedUuid(schema)) {
      UUID uuid = UUID.fromString(text);
      return uuid.toString().equals(text)
          ? Optional.of(
              new Conversions.UUIDConversion().toFixed(uuid, schema, schema.getLogicalType()))
          : Optional.empty();
    }
    return switch (schema.getType()) {
      case STRING -> Optional.of(text);
      case BYTES -> Optional.of(ByteBuffer.wrap(text.getBytes(UTF_8)));
      case UNION ->
          Optional.<Object>of(text).filter(unused -> schema.getIndexNamed("string") != null);
      case ENUM ->
          schema.hasEnumSymbol(text)
              ? Optional.of(new GenericData.EnumSymbol(schema, text))
              : Optional.empty();
      case INT -> Optional.of(Numbers.exact(text).intValueExact());
      case LONG -> Optional.of(Numbers.exact(text).longValueExact());
      case FLOAT -> unchanged(Float.valueOf(text), text);
      case DOUBLE -> unchanged(Double.valueOf(text), text);
      case BOOLEAN -> Optional.of(value).filter(Boolean.class::isInstance);
      default -> Optional.empty();
    };
  }

  private static Optional<Object> unchanged(Number binary, String text) {
    BigDecimal exact = Numbers.exact(text);
    BigDecimal stored =
        new BigDecimal(binary.toString()).setScale(exact.scale(), RoundingMode.HALF_UP);
    return stored.compareTo(exact) == 0 ? Optional.of(binary) : Optional.empty();
  }

  private static BadValueException mismatch(Field field, Object value, Schema schema) {
    return new BadValueException(
        "%s is %s, which the Avro type %s cannot hold exactly",
        field.name(), Text.quoted(value), schema);
  }
}
