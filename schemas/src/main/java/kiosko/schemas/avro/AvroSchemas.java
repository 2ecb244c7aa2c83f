package kiosko.schemas.avro;

import static java.util.stream.Collectors.groupingBy;
import static kiosko.core.text.Text.format;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.errorprone.annotations.FormatMethod;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import kiosko.core.Limits;
import kiosko.core.failure.Causes;
import kiosko.core.text.Names;
import kiosko.schemas.value.DecimalEncoding;
import kiosko.schemas.value.Epoch;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.Items;
import kiosko.schemas.value.PathStep;
import kiosko.schemas.value.ValueType;
import kiosko.schemas.value.ValueType.Kind;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;

/**
 * How a pipeline's fields and an Avro schema correspond. A mismatch throws {@link
 * IllegalArgumentException}, with a message for the user.
 */
public final class AvroSchemas {
  private AvroSchemas() {}

  public static Schema parse(String text) {
    Schema schema;
    try {
      schema = new Schema.Parser().parse(text);
    } catch (RuntimeException e) {
      throw refusal("the schema is not valid Avro: %s.", Causes.reason(e));
    }
    if (schema.getType() != Schema.Type.RECORD) {
      throw refusal("the schema must describe a record.");
    }
    return schema;
  }

  /** The schema's own fields; a nested one is named by its path, as {@code store_id}. */
  public static List<Field> fieldsOf(Schema record) {
    Map<String, Field> fields = new LinkedHashMap<>();
    collect(record, List.of(), false, fields);
    return List.copyOf(fields.values());
  }

  private static void collect(
      Schema schema, List<String> path, boolean underNullable, Map<String, Field> fields) {
    boolean nullable = underNullable || schema.isNullable();
    Schema value = withoutNull(schema);
    if (value.getType() == Schema.Type.RECORD && path.size() < Limits.MAX_NESTING) {
      for (Schema.Field member : value.getFields()) {
        collect(member.schema(), Names.append(path, member.name()), nullable, fields);
      }
      return;
    }
    String name = Names.normalize(String.join("_", path));
    ValueType type = typeOf(value, String.join(".", path));
    if (fields.put(name, new Field(name, type, nullable, path, null)) != null) {
      throw refusal("two of the schema's fields would be named %s. List them under fields.", name);
    }
  }

  /** Returns the field, once it is known that the schema holds a single value at its path. */
  @CanIgnoreReturnValue
  public static Field requireIn(Schema record, Field field) {
    Schema schema = schemaAt(record, field);
    if (isScaledDecimal(schema)) {
      return field;
    }
    String reached = field.path().get(field.from().size() - 1);
    boolean isText = field.type().equals(ValueType.STRING) && schema.getType() == Schema.Type.BYTES;
    if (!schema.isUnion() && !isText) {
      ValueType unused = typeOf(schema, reached);
    }
    Optional<AvroTime> time = AvroTime.of(schema);
    if (time.isPresent() && ownEpoch(field).filter(own -> own != time.get().epoch()).isPresent()) {
      throw refusal(
          "the schema says that %s is a %s, not %s. Remove the format, or the logical type.",
          field.name(), schema.getLogicalType().getName(), ownEpoch(field).orElseThrow());
    }
    return field;
  }

  /** The schema of each item; empty if they are JSON in a text. */
  public static Optional<Schema> elementsIn(Schema record, Field array) {
    Schema schema = schemaAt(record, array);
    if (schema.getType() != Schema.Type.ARRAY && schema.getType() != Schema.Type.STRING) {
      throw refusal(
          "%s is an Avro %s, and items needs an array.",
          Items.nameOf(array), schema.getType().getName());
    }
    return schema.getType() == Schema.Type.ARRAY
        ? Optional.of(withoutNull(schema.getElementType()))
        : Optional.empty();
  }

  /**
   * The schema at a field's path, without its null branch. It stops at a string, which may hold
   * JSON.
   */
  public static Schema schemaAt(Schema record, Field field) {
    Schema schema = record;
    String reached = "";
    for (String step : field.from()) {
      if (schema.getType() == Schema.Type.STRING) {
        break;
      }
      if (schema.getType() == Schema.Type.ARRAY) {
        throw refusal("%s.", Items.refusal(reached));
      }
      boolean isMap = schema.getType() == Schema.Type.MAP;
      schema = withoutNull(isMap ? schema.getValueType() : member(schema, step, field).schema());
      reached = Names.normalize(step);
    }
    return schema;
  }

  /** Whether it is Debezium's record for a decimal whose scale differs from value to value. */
  public static boolean isScaledDecimal(Schema schema) {
    return schema.getType() == Schema.Type.RECORD
        && memberNames(schema).equals(List.of("scale", "value"))
        && schema.getField("scale").schema().getType() == Schema.Type.INT
        && schema.getField("value").schema().getType() == Schema.Type.BYTES;
  }

  private static Schema.Field member(Schema schema, String step, Field field) {
    String path = String.join(".", field.from());
    if (schema.getType() != Schema.Type.RECORD) {
      throw refusal(
          "the schema has no field %s: it has a %s where %s would be in a record or a map.",
          path, schema.getType().getName(), step);
    }
    // Several matches are allowed here, since a stored pipeline must always parse again.
    List<String> names = memberNames(schema);
    List<String> matches = new PathStep(step, Set.of()).matches(names, Names::normalize);
    if (matches.isEmpty()) {
      throw refusal("the schema has no field %s. %s", path, Names.suggest(step, names));
    }
    return schema.getField(matches.get(0));
  }

  public static List<String> memberNames(Schema record) {
    return record.getFields().stream().map(Schema.Field::name).toList();
  }

  @FormatMethod
  private static IllegalArgumentException refusal(String message, Object... values) {
    return new IllegalArgumentException(format(message, values));
  }

  /** The field's epoch format, unless that is milliseconds, which an implied schema uses anyway. */
  private static Optional<Epoch> ownEpoch(Field field) {
    return Epoch.named(field.format()).filter(epoch -> epoch != Epoch.EPOCH_MILLIS);
  }

  public static boolean isFixedUuid(Schema schema) {
    return schema.getType() == Schema.Type.FIXED
        && LogicalTypes.uuid().equals(schema.getLogicalType());
  }

  /**
   * The schema of values that hold just these fields, in this order. A key may be a single value.
   */
  public static Schema impliedBy(List<Field> fields) {
    List<Field> inValue = fields.stream().filter(Field::isInValue).toList();
    List<Field> inItem =
        fields.stream().filter(field -> field.origin() == Field.Origin.ITEM).toList();
    Function<Field, Schema> ofLeaf =
        field ->
            field.isOfItem()
                ? Schema.createArray(
                    record("Item", new HashSet<>(), inItem, 0, AvroSchemas::schemaOf))
                : schemaOf(field);
    try {
      return inValue.stream()
          .filter(field -> field.from().isEmpty())
          .findFirst()
          .map(ofLeaf)
          .orElseGet(() -> record("Order", new HashSet<>(), inValue, 0, ofLeaf));
    } catch (AvroRuntimeException e) {
      throw refusal(
          "these fields make no Avro schema: %s. Rename the field, or use format: json.",
          Causes.reason(e));
    }
  }

  /**
   * The schema of a table's rows. A column that may be null has that as its default, so one can be
   * added.
   */
  public static Schema ofRows(List<Field> columns) {
    Function<Field, Schema> ofColumn =
        column ->
            column.type().kind() == Kind.TIMESTAMP
                ? LogicalTypes.timestampMicros().addToSchema(Schema.create(Schema.Type.LONG))
                : schemaOf(column);
    return record("EnrichedOrder", new HashSet<>(), columns, 0, ofColumn);
  }

  private static Schema record(
      String name,
      Set<String> recordNames,
      List<Field> fields,
      int depth,
      Function<Field, Schema> ofLeaf) {
    // The paths a.b and a_b give the same name, and a schema can define a name only once.
    if (!recordNames.add(name)) {
      return record(name + "_", recordNames, fields, depth, ofLeaf);
    }
    // Names are in their normal form, unless only the spelling tells two apart.
    List<List<PathStep>> paths = PathStep.pathsOf(fields);
    Function<Field, String> nameOf =
        field -> {
          PathStep step = paths.get(fields.indexOf(field)).get(depth);
          return step.taken().isEmpty() ? step.normal() : step.exact();
        };
    Map<String, List<Field>> members =
        fields.stream().collect(groupingBy(nameOf, LinkedHashMap::new, Collectors.toList()));
    List<Schema.Field> result = new ArrayList<>();
    members.forEach(
        (member, under) ->
            result.add(impliedMember(name, recordNames, member, under, depth + 1, ofLeaf)));
    return Schema.createRecord(name, null, "kiosko", false, result);
  }

  private static Schema.Field impliedMember(
      String record,
      Set<String> recordNames,
      String name,
      List<Field> under,
      int depth,
      Function<Field, Schema> ofLeaf) {
    Optional<Field> leaf = under.stream().filter(field -> field.from().size() == depth).findFirst();
    Schema schema =
        leaf.map(ofLeaf)
            .orElseGet(() -> record(record + "_" + name, recordNames, under, depth, ofLeaf));
    Schema nullable = Schema.createUnion(Schema.create(Schema.Type.NULL), schema);
    return under.stream()
            .allMatch(field -> field.nullable() && field.origin() != Field.Origin.ITEMS)
        ? new Schema.Field(name, nullable, null, Schema.Field.NULL_DEFAULT_VALUE)
        : new Schema.Field(name, schema);
  }

  private static Schema schemaOf(Field field) {
    Optional<DecimalEncoding> encoding = DecimalEncoding.named(field.format());
    if (encoding.isPresent()) {
      return Schema.create(
          encoding.get() == DecimalEncoding.BASE64 ? Schema.Type.STRING : Schema.Type.LONG);
    }
    Optional<Epoch> epoch = ownEpoch(field);
    if (epoch.isPresent()) {
      return Schema.create(
          epoch.get() == Epoch.EXCEL_SERIAL ? Schema.Type.DOUBLE : Schema.Type.LONG);
    }
    ValueType type = field.type();
    return switch (type.kind()) {
      case STRING -> Schema.create(Schema.Type.STRING);
      case INT -> Schema.create(Schema.Type.INT);
      case LONG -> Schema.create(Schema.Type.LONG);
      case DOUBLE -> Schema.create(Schema.Type.DOUBLE);
      case BOOLEAN -> Schema.create(Schema.Type.BOOLEAN);
      case DECIMAL ->
          LogicalTypes.decimal(type.precision(), type.scale())
              .addToSchema(Schema.create(Schema.Type.BYTES));
      case DATE -> LogicalTypes.date().addToSchema(Schema.create(Schema.Type.INT));
      case TIMESTAMP -> LogicalTypes.timestampMillis().addToSchema(Schema.create(Schema.Type.LONG));
    };
  }

  private static ValueType typeOf(Schema schema, String name) {
    if (schema.getLogicalType() instanceof LogicalTypes.Decimal decimal) {
      return ValueType.parse(format("decimal(%d,%d)", decimal.getPrecision(), decimal.getScale()))
          .orElse(ValueType.of(Kind.DECIMAL));
    }
    if (isFixedUuid(schema)) {
      return ValueType.STRING;
    }
    Optional<AvroTime> time = AvroTime.of(schema);
    if (time.isPresent()) {
      return ValueType.of(time.get() == AvroTime.DATE ? Kind.DATE : Kind.TIMESTAMP);
    }
    return switch (schema.getType()) {
      case STRING, ENUM -> ValueType.STRING;
      case INT -> ValueType.of(Kind.INT);
      case LONG -> ValueType.of(Kind.LONG);
      case FLOAT, DOUBLE -> ValueType.of(Kind.DOUBLE);
      case BOOLEAN -> ValueType.of(Kind.BOOLEAN);
      case ARRAY ->
          throw refusal("%s, and list the other fields under fields.", Items.refusal(name));
      case MAP ->
          throw refusal(
              "%s is an Avro map. Under fields, name one of its entries, as from: %1$s.KEY.", name);
      default ->
          throw refusal(
              "%s is an Avro %s, which no column can hold. Under fields, list only single values.",
              name, schema.getType().getName());
    };
  }

  /** The one branch of a union that is not null; any other schema as it is. */
  public static Schema withoutNull(Schema schema) {
    if (!schema.isUnion()) {
      return schema;
    }
    List<Schema> branches =
        schema.getTypes().stream().filter(branch -> !branch.isNullable()).toList();
    return branches.size() == 1 ? branches.get(0) : schema;
  }
}
