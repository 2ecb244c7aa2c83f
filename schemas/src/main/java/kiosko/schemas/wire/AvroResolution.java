package kiosko.schemas.wire;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;
import static kiosko.core.text.Text.oneLine;
import static kiosko.schemas.avro.AvroSchemas.memberNames;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Maps;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kiosko.core.text.Names;
import kiosko.schemas.avro.AvroSchemas;
import kiosko.schemas.avro.AvroTime;
import kiosko.schemas.pipeline.Envelope;
import kiosko.schemas.registry.WriterSchema;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.Items;
import kiosko.schemas.value.PathStep;
import org.apache.avro.Schema;
import org.apache.avro.util.internal.Accessor;
import org.jspecify.annotations.Nullable;

/** Binds a writer's schema to a pipeline's fields, by Avro's rules for schema resolution. */
public final class AvroResolution {
  /**
   * A field of the pipeline, at some depth of the walk through the writer's schema.
   *
   * @param path the steps that are left
   * @param reader the reader's schema at this place; null where the writer's has another shape
   */
  private record Wanted(int ordinal, Field field, List<PathStep> path, @Nullable Schema reader) {
    boolean isArray() {
      return path.isEmpty() && field.origin() == Field.Origin.ITEMS;
    }

    /** Whether a text at this place must hold JSON. */
    boolean goesOn() {
      return !path.isEmpty() || isArray();
    }

    PathStep next() {
      return path.get(0);
    }

    Wanted into(@Nullable Schema member) {
      Schema next = member == null ? null : AvroSchemas.withoutNull(member);
      return new Wanted(ordinal, field, path.subList(1, path.size()), next);
    }

    Optional<Schema> readerOf(Schema.Type type) {
      return Optional.ofNullable(reader).filter(schema -> schema.getType() == type);
    }

    Optional<Schema.Field> readerMember() {
      return readerOf(Schema.Type.RECORD)
          .flatMap(
              record -> next().pick(memberNames(record), Names::normalize).map(record::getField));
    }
  }

  private final WriterSchema written;
  // A schema that the fields imply has no names, aliases or defaults that the user chose.
  private final boolean declared;

  private final boolean fromConnect;
  private final List<Field> fields;

  private AvroResolution(
      WriterSchema written, boolean declared, boolean fromConnect, List<Field> fields) {
    this.written = written;
    this.declared = declared;
    this.fromConnect = fromConnect;
    this.fields = fields;
  }

  /**
   * @param reader the pipeline's schema, if it has one
   * @param declared whether the user wrote that
   * @param fromConnect whether Kafka Connect's names for types count as logical types
   */
  static AvroBinding bind(
      WriterSchema writer,
      @Nullable Schema reader,
      boolean declared,
      boolean fromConnect,
      List<Field> fields) {
    Schema schema = writer.schema();
    if (!fromConnect
        && schema.getType() == Schema.Type.RECORD
        && Envelope.hasItsMembers(memberNames(schema))
        && Envelope.isOverlookedBy(fields)
        && fields.stream()
            .filter(field -> field.isInValue() && !field.from().isEmpty())
            .noneMatch(
                field ->
                    memberNames(schema).stream()
                        .map(Names::normalize)
                        .anyMatch(field.path().get(0)::equals))) {
      return new AvroBinding.Refused(
          "the record has none of the pipeline's fields. " + Envelope.ADVICE);
    }
    AvroResolution resolution = new AvroResolution(writer, declared, fromConnect, fields);
    return resolution.resolve(schema, resolution.wanted(Field::isInValue, reader));
  }

  /** For records that are read with the schema that wrote them. */
  public static AvroBinding bind(Schema schema, List<Field> fields) {
    return bind(WriterSchema.of(schema), schema, true, false, fields);
  }

  private List<Wanted> wanted(Predicate<Field> startsHere, @Nullable Schema reader) {
    List<List<PathStep>> paths = PathStep.pathsOf(fields);
    return IntStream.of(Field.ordinals(fields, startsHere))
        .mapToObj(i -> new Wanted(i, fields.get(i), paths.get(i), reader))
        .toList();
  }

  private AvroBinding resolve(Schema writer, List<Wanted> wanted) {
    if (wanted.isEmpty() || writer.getType() == Schema.Type.NULL) {
      return new AvroBinding.Unwanted(writer);
    }
    if (writer.isUnion()) {
      return new AvroBinding.Union(
          writer.getTypes().stream().map(branch -> resolve(branch, wanted)).toList());
    }
    if (AvroSchemas.isScaledDecimal(writer)
        && wanted.stream().allMatch(each -> each.path.isEmpty() && !each.isArray())) {
      return new AvroBinding.ScaledDecimal(
          wanted.stream().collect(toMap(Wanted::ordinal, Wanted::field)));
    }
    try {
      wanted.forEach(each -> requireShape(writer, each));
      return switch (writer.getType()) {
        case ARRAY -> elements(writer, wanted.get(0));
        case RECORD -> members(writer, wanted);
        case MAP -> entries(writer, wanted);
        default ->
            new AvroBinding.Value(
                writer, wanted.stream().map(each -> target(writer, each)).toList());
      };
    } catch (BadValueException e) {
      return new AvroBinding.Refused(e.detail());
    }
  }

  private void requireShape(Schema writer, Wanted wanted) {
    Schema.Type type = writer.getType();
    if (type == Schema.Type.STRING || (type == Schema.Type.ARRAY && wanted.isArray())) {
      return;
    }
    if (type == Schema.Type.ARRAY) {
      throw new BadValueException(Items.refusal(wanted.field.name()));
    }
    if (wanted.isArray()
        || (type == Schema.Type.RECORD || type == Schema.Type.MAP) == wanted.path.isEmpty()) {
      throw new BadValueException(
          "the writer's schema has a %s where the pipeline looks for %s",
          type.getName(), wanted.isArray() ? "an array of items" : wanted.field.name());
    }
    Schema reader = wanted.readerOf(Schema.Type.RECORD).orElse(null);
    if (declared
        && type == Schema.Type.RECORD
        && reader != null
        && !hasNameOrAlias(reader, writer.getName())) {
      throw new BadValueException(
          "the record holds a %s where the pipeline's schema has a %s. If they are the same, add %1$s to the aliases of %2$s",
          oneLine(writer.getName()), reader.getName());
    }
  }

  /** Avro compares names without their namespaces. */
  static boolean hasNameOrAlias(Schema reader, String name) {
    return Stream.concat(Stream.of(reader.getName()), reader.getAliases().stream())
        .anyMatch(own -> own.substring(own.lastIndexOf('.') + 1).equals(name));
  }

  private AvroBinding members(Schema writer, List<Wanted> wanted) {
    ListMultimap<String, Wanted> byMember = ArrayListMultimap.create();
    List<AvroBinding.Default> defaults = new ArrayList<>();
    for (Wanted each : wanted) {
      Schema.Field own = each.readerMember().orElse(null);
      Wanted below = each.into(own == null ? null : own.schema());
      Optional<String> member =
          declared && own != null
              ? counterpart(own, requireNonNull(each.reader), writer)
              : each.next().pick(memberNames(writer), Names::normalize);
      if (member.isPresent()) {
        byMember.put(member.get(), below);
      } else if (own != null) {
        defaultIn(Accessor.defaultValue(own), below)
            .ifPresent(value -> defaults.add(new AvroBinding.Default(each.ordinal, value)));
      }
    }
    List<AvroBinding> members = new ArrayList<>();
    for (Schema.Field member : writer.getFields()) {
      List<Wanted> inside = byMember.get(member.name());
      if (!inside.isEmpty() && written.isEncrypted().test(writer, member)) {
        throw new BadValueException(
            "%s is encrypted by a rule of its schema, and Kiosko cannot decrypt. Leave it out of fields",
            inside.get(0).field.name());
      }
      members.add(resolve(member.schema(), inside));
    }
    return new AvroBinding.Members(List.copyOf(members), List.copyOf(defaults));
  }

  /** The writer's member of that name, or else of an alias, or else of another spelling. */
  private static Optional<String> counterpart(Schema.Field own, Schema reader, Schema writer) {
    List<Schema.Field> others =
        reader.getFields().stream().filter(other -> other.pos() != own.pos()).toList();
    // An alias renames the writer's member, which then no longer has its old name.
    Set<String> renamed =
        others.stream()
            .filter(other -> writer.getField(other.name()) == null)
            .flatMap(other -> other.aliases().stream())
            .collect(toSet());
    List<String> available =
        memberNames(writer).stream().filter(name -> !renamed.contains(name)).toList();
    Set<String> taken = others.stream().map(Schema.Field::name).collect(toSet());
    List<String> names = Stream.concat(Stream.of(own.name()), own.aliases().stream()).toList();
    Stream<String> respelled =
        names.stream()
            .map(name -> new PathStep(name, taken))
            .flatMap(step -> step.pick(available, Names::normalize).stream());
    return names.stream().filter(available::contains).findFirst().or(respelled::findFirst);
  }

  private AvroBinding entries(Schema writer, List<Wanted> wanted) {
    ListMultimap<String, Wanted> byKey = ArrayListMultimap.create();
    for (Wanted each : wanted) {
      Schema values = each.readerOf(Schema.Type.MAP).map(Schema::getValueType).orElse(null);
      byKey.put(each.next().normal(), each.into(values));
    }
    return new AvroBinding.Entries(
        writer.getValueType(),
        Maps.toMap(byKey.keySet(), key -> resolve(writer.getValueType(), byKey.get(key))),
        wanted.stream().collect(toMap(Wanted::ordinal, Wanted::next)));
  }

  private AvroBinding elements(Schema writer, Wanted array) {
    Schema reader =
        array
            .readerOf(Schema.Type.ARRAY)
            .map(schema -> AvroSchemas.withoutNull(schema.getElementType()))
            .orElse(null);
    return new AvroBinding.Elements(
        array.ordinal,
        array.field,
        resolve(
            writer.getElementType(), wanted(field -> field.origin() == Field.Origin.ITEM, reader)));
  }

  private AvroBinding.Target target(Schema writer, Wanted wanted) {
    return new AvroBinding.Target(wanted.ordinal, meaning(writer, wanted.reader, wanted));
  }

  private @Nullable UnaryOperator<Object> meaning(
      Schema writer, @Nullable Schema reader, Wanted wanted) {
    if (wanted.goesOn()) {
      JsonTree tree = new JsonTree(fields);
      return text -> tree.valueInText(text.toString(), wanted.ordinal, wanted.path);
    }
    boolean isCount = writer.getType() == Schema.Type.INT || writer.getType() == Schema.Type.LONG;
    Optional<AvroTime> time =
        fromConnect && isCount && !wanted.field.type().isNumber()
            ? AvroTime.ofConnect(writer.getProp("connect.name"))
            : Optional.empty();
    return time.isPresent()
        ? time.get()
        : AvroLogicalTypes.of(writer, reader, declared, wanted.field);
  }

  /**
   * The field's value within the default of a member that the writer lacks. Avro's library would
   * take the wrong branch of a union such as [enum, null], so this reads the schema's own JSON.
   */
  private Optional<Object> defaultIn(@Nullable JsonNode json, Wanted wanted) {
    Schema reader = wanted.reader;
    if (json == null || json.isNull() || reader == null || wanted.isArray()) {
      return Optional.empty();
    }
    Schema schema =
        reader.isUnion()
            ? reader.getTypes().stream()
                .filter(branch -> branch.isValidDefault(json))
                .findFirst()
                .orElseThrow()
            : reader;
    requireShape(schema, wanted);
    if (schema.getType() == Schema.Type.RECORD) {
      Schema.Field member = wanted.readerMember().orElse(null);
      if (member == null) {
        return Optional.empty();
      }
      JsonNode value =
          json.has(member.name()) ? json.get(member.name()) : Accessor.defaultValue(member);
      return defaultIn(value, wanted.into(member.schema()));
    }
    if (schema.getType() == Schema.Type.MAP) {
      return wanted
          .next()
          .pick(json::fieldNames, Names::normalize)
          .flatMap(key -> defaultIn(json.get(key), wanted.into(schema.getValueType())));
    }
    Object stored =
        switch (schema.getType()) {
          case BOOLEAN -> json.booleanValue();
          case INT, LONG -> json.longValue();
          case FLOAT, DOUBLE -> json.doubleValue();
          case BYTES, FIXED -> json.textValue().getBytes(StandardCharsets.ISO_8859_1);
          default -> json.textValue();
        };
    UnaryOperator<Object> meaning = meaning(schema, schema, wanted);
    return Optional.ofNullable(meaning == null ? stored : meaning.apply(stored));
  }
}
