package kiosko.schemas.pipeline;

import static java.util.Objects.requireNonNull;

import com.google.common.base.CharMatcher;
import com.google.common.collect.ImmutableMap;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import kiosko.core.text.Names;
import kiosko.schemas.pipeline.OrderShape.KeyFormat;
import kiosko.schemas.pipeline.Pipeline.WireFormat;
import kiosko.schemas.value.Field;
import org.jspecify.annotations.Nullable;

/** Reads an entry under {@code dimensions}. */
final class DimensionParser {
  private static final List<String> COMMON_KEYS =
      List.of("name", "refresh", "join", "columns", "optional", "valid");
  private static final Map<String, List<String>> KEYS_OF_SOURCE =
      ImmutableMap.of(
          "path", List.of("encoding", "delimiter", "decimal_mark"),
          "jdbc", List.of(),
          "topic", List.of("format", "key_format", "envelope", "schema"));

  private DimensionParser() {}

  /** {@code registry} is asked only if the dimension needs one. */
  static DimensionSpec parse(YamlNode node, Supplier<RegistryUrl> registry) {
    String kind = sourceKey(node);
    node.allowing(
        Stream.of(List.of(kind), COMMON_KEYS, requireNonNull(KEYS_OF_SOURCE.get(kind)))
            .flatMap(List::stream)
            .toArray(String[]::new));
    Map<String, String> join = new LinkedHashMap<>();
    YamlNode pairs = node.get("join");
    pairs.entries().forEach(entry -> join.put(Names.normalize(entry.key()), entry.text()));
    if (join.isEmpty()) {
      throw pairs.mistake("join needs at least one entry, order_column: dimension_column.");
    }
    DimensionSpec.Source source =
        switch (kind) {
          case "jdbc" -> new DimensionSpec.Database();
          case "topic" -> topic(node, registry);
          default -> file(node);
        };
    return new DimensionSpec(
        name(node, kind),
        source,
        node.duration(
            "refresh", kind.equals("jdbc") ? Duration.ofMinutes(1) : Duration.ofSeconds(1)),
        join,
        columns(node, source),
        node.find("optional").map(YamlNode::bool).orElse(false),
        node.find("valid").map(DimensionParser::validity).orElse(null),
        node.place());
  }

  private static String sourceKey(YamlNode node) {
    List<String> given =
        KEYS_OF_SOURCE.keySet().stream().filter(key -> node.find(key).isPresent()).toList();
    if (given.size() != 1) {
      node.allowing(
          Stream.of(
                  KEYS_OF_SOURCE.keySet().stream(),
                  COMMON_KEYS.stream(),
                  KEYS_OF_SOURCE.values().stream().flatMap(List::stream))
              .flatMap(keys -> keys)
              .toArray(String[]::new));
      throw node.mistake("a dimension needs exactly one of the keys path, jdbc and topic.");
    }
    return given.get(0);
  }

  private static String name(YamlNode node, String kind) {
    if (node.find("name").isPresent()) {
      return node.get("name").text();
    }
    if (kind.equals("jdbc")) {
      throw node.mistake("a dimension from a database needs a name, such as name: stores.");
    }
    String path = CharMatcher.is('/').trimTrailingFrom(node.get(kind).text());
    return path.substring(path.lastIndexOf('/') + 1);
  }

  private static @Nullable List<Field> columns(YamlNode node, DimensionSpec.Source source) {
    YamlNode listed = node.find("columns").orElse(null);
    if (!(source instanceof DimensionSpec.Topic topic)) {
      return listed == null ? null : listed.entries().stream().map(FieldParser::field).toList();
    }
    if (listed == null) {
      throw node.mistake(
          "a dimension from a topic needs its columns, such as columns: {category: string}.");
    }
    return listed.entries().stream()
        .map(entry -> FieldParser.orderField(entry, topic.envelope()))
        .toList();
  }

  private static DimensionSpec.File file(YamlNode node) {
    String encoding = node.textOrNull("encoding");
    String delimiter = node.textOrNull("delimiter");
    String decimalMark = node.textOrNull("decimal_mark");
    return new DimensionSpec.File(
        node.get("path").text(),
        node.check(
            () -> CsvSettings.of(encoding, delimiter, decimalMark, CsvSettings.Origin.PIPELINE)));
  }

  private static DimensionSpec.Topic topic(YamlNode node, Supplier<RegistryUrl> registry) {
    WireFormat format = node.choice("format", WireFormat.JSON);
    boolean envelope = OrderParser.hasEnvelope(node);
    String schema = node.textOrNull("schema");
    OrderParser.requireEnvelopeIsReadable(node, format, schema != null);
    KeyFormat keys = node.choice("key_format", OrderParser.defaultKeyFormat(format, envelope));
    return new DimensionSpec.Topic(
        node.get("topic").topicName(),
        format,
        keys,
        envelope,
        schema,
        format == WireFormat.CONFLUENT || keys == KeyFormat.CONFLUENT ? registry.get() : null);
  }

  private static DimensionSpec.Validity validity(YamlNode node) {
    node.allowing("at", "from", "to", "format", "timezone", "to_inclusive");
    return new DimensionSpec.Validity(
        Names.normalize(node.get("at").text()),
        node.get("from").text(),
        node.get("to").text(),
        FieldParser.timeFormat(node),
        FieldParser.timezone(node),
        node.find("to_inclusive").map(YamlNode::bool).orElse(null));
  }
}
