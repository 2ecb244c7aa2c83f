package kiosko.schemas.pipeline;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import kiosko.core.text.Names;
import kiosko.schemas.avro.AvroSchemas;
import kiosko.schemas.pipeline.OrderShape.KeyFormat;
import kiosko.schemas.pipeline.Pipeline.DerivedColumn;
import kiosko.schemas.pipeline.Pipeline.WireFormat;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** Reads the keys that say what an order is: its fields, items, id, version and envelope. */
final class OrderParser {
  private final YamlNode root;
  private final @Nullable Schema declared;
  private final boolean envelope;
  private final List<Field> ofOrder;

  OrderParser(YamlNode root, @Nullable Schema declared) {
    this.root = root;
    this.declared = declared;
    this.envelope = hasEnvelope(root);
    this.ofOrder =
        declared != null && root.find("fields").isEmpty() && !envelope
            ? root.get("schema").check(() -> AvroSchemas.fieldsOf(declared))
            : root.get("fields").entries().stream()
                .map(entry -> inSchema(entry, FieldParser.orderField(entry, envelope)))
                .toList();
  }

  List<Field> fields(OrderShape shape) {
    List<Field> fields = new ArrayList<>(ofOrder);
    if (shape.hasVersions()) {
      fields.add(Field.required(Pipeline.DELETED, ValueType.of(ValueType.Kind.BOOLEAN)).unread());
    }
    root.find("items").ifPresent(items -> fields.addAll(items(items.allowing("from", "fields"))));
    return List.copyOf(fields);
  }

  List<String> id() {
    List<String> id =
        root.get("id").items().stream().map(item -> orderField(item, "id")).distinct().toList();
    if (id.isEmpty()) {
      throw root.get("id").mistake("id needs the fields that together identify an order.");
    }
    return id;
  }

  OrderShape shape(WireFormat format) {
    DerivedColumn deleted = condition("deleted");
    List<YamlNode> listed = root.find("version").map(YamlNode::items).orElse(List.of());
    boolean byOffset = listed.isEmpty() && (envelope || deleted != null);
    List<String> version = new ArrayList<>();
    for (YamlNode item : listed) {
      if (byOffset) {
        throw item.mistake("%s must be the last field of version.", OrderShape.OFFSET);
      }
      byOffset = Names.normalize(item.text()).equals(OrderShape.OFFSET);
      if (!byOffset) {
        version.add(versionField(item));
      }
    }
    if (listed.isEmpty() && root.find("version").isPresent()) {
      throw root.get("version")
          .mistake(
              "version needs the fields that put an order's changes in order, such as [updated_at].");
    }
    requireEnvelopeIsReadable(root, format, declared != null);
    return new OrderShape(
        condition("where"),
        version.stream().distinct().toList(),
        byOffset,
        deleted,
        envelope,
        keyFormat(format));
  }

  private @Nullable DerivedColumn condition(String key) {
    return root.find(key)
        .map(node -> new DerivedColumn(key, node.text(), node.place()))
        .orElse(null);
  }

  private String versionField(YamlNode item) {
    String name = orderField(item, "version");
    if (envelope
        && ofOrder.get(Field.names(ofOrder).indexOf(name)).origin() == Field.Origin.VALUE) {
      throw item.mistake(
          "%s is a column of the row, which a delete repeats or lacks, so it cannot put changes in order. Leave version out, or name a field with from: $source.lsn.",
          name);
    }
    if (id().contains(name)) {
      throw item.mistake(
          "%s is in both id and version. The id stays the same when an order changes: take it out of one.",
          name);
    }
    return name;
  }

  private String orderField(YamlNode item, String key) {
    String name = Names.normalize(item.text());
    List<String> names = Field.names(ofOrder);
    if (names.contains(name)) {
      return name;
    }
    boolean ofItem =
        root.find("items").stream()
            .flatMap(items -> items.entriesOf("fields").stream())
            .anyMatch(entry -> Names.normalize(entry.key()).equals(name));
    throw ofItem
        ? item.mistake(
            "%s names %s, which is a field of each item. It needs fields of the whole order.",
            key, name)
        : item.mistake(
            "%s names %s, which is not a field. %s", key, name, Names.suggest(name, names));
  }

  private List<Field> items(YamlNode items) {
    Field array =
        Field.optional(Pipeline.ITEM_INDEX, ValueType.of(ValueType.Kind.INT))
            .at(Field.Origin.ITEMS, FieldParser.steps(items, items.get("from").text()));
    int depth = array.from().size();
    for (Field field : ofOrder) {
      if (field.isInValue()
          && field.from().size() > depth
          && field.path().subList(0, depth).equals(array.path())) {
        throw items.mistake(
            "%s lies inside the items. Move it to the fields under items.", field.name());
      }
    }
    Optional<Schema> element =
        Optional.ofNullable(declared)
            .flatMap(
                schema ->
                    items.check(
                        () ->
                            AvroSchemas.elementsIn(
                                schema, envelope ? Envelope.inAfter(array) : array)));
    List<Field> fields = new ArrayList<>(List.of(array));
    for (YamlNode entry : items.get("fields").entries()) {
      Field field = FieldParser.field(entry);
      element.ifPresent(schema -> entry.check(() -> AvroSchemas.requireIn(schema, field)));
      fields.add(field.at(Field.Origin.ITEM, field.from()));
    }
    return fields;
  }

  private Field inSchema(YamlNode entry, Field field) {
    Schema schema = declared;
    Field placed = envelope ? Envelope.inAfter(field) : field;
    if (schema != null && placed.isInValue()) {
      Field unused = entry.check(() -> AvroSchemas.requireIn(schema, placed));
    }
    return field;
  }

  private KeyFormat keyFormat(WireFormat format) {
    List<Field> inKey =
        ofOrder.stream().filter(field -> field.origin() == Field.Origin.KEY).toList();
    YamlNode given = root.find("key_format").orElse(null);
    if (given == null) {
      return defaultKeyFormat(format, envelope);
    }
    KeyFormat chosen = root.choice("key_format", KeyFormat.STRING);
    if (inKey.isEmpty() && !envelope) {
      throw given.mistake("key_format needs a field with from: $key.");
    }
    if (chosen == KeyFormat.LONG && inKey.stream().anyMatch(field -> !field.from().isEmpty())) {
      throw given.mistake("a key that is a long has no members. Write from: $key.");
    }
    if (chosen == KeyFormat.AVRO && !inKey.isEmpty()) {
      Schema unused =
          given.check(
              () ->
                  AvroSchemas.impliedBy(
                      inKey.stream()
                          .map(field -> field.at(Field.Origin.VALUE, field.from()))
                          .toList()));
    }
    return chosen;
  }

  /** Debezium writes its keys as it does its values. */
  static KeyFormat defaultKeyFormat(WireFormat format, boolean envelope) {
    return envelope ? KeyFormat.valueOf(format.name()) : KeyFormat.STRING;
  }

  static boolean hasEnvelope(YamlNode owner) {
    return owner.choice("envelope", "none", "debezium").equals("debezium");
  }

  static void requireEnvelopeIsReadable(YamlNode owner, WireFormat format, boolean hasSchema) {
    if (hasEnvelope(owner) && format == WireFormat.AVRO && !hasSchema) {
      throw owner
          .get("envelope")
          .mistake(
              "an envelope needs format: json, format: confluent, or its Avro schema under schema.");
    }
  }
}
