package kiosko.schemas.pipeline;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toMap;

import java.net.URI;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.BinaryOperator;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import kiosko.core.kafka.TopicAdmin;
import kiosko.core.text.Names;
import kiosko.core.text.Share;
import kiosko.schemas.avro.AvroSchemas;
import kiosko.schemas.pipeline.DimensionSpec.Validity;
import kiosko.schemas.pipeline.Pipeline.DerivedColumn;
import kiosko.schemas.pipeline.Pipeline.ReportColumns;
import kiosko.schemas.pipeline.Pipeline.Source;
import kiosko.schemas.pipeline.Pipeline.WireFormat;
import kiosko.schemas.registry.SchemaRegistry;
import kiosko.schemas.value.Field;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** Turns a pipeline file's text into a {@link Pipeline}, or names the line of its first mistake. */
public final class PipelineParser {
  private final YamlNode root;

  private PipelineParser(YamlNode root) {
    this.root =
        root.allowing(
            "topic",
            "format",
            "registry",
            "schema",
            "fields",
            "id",
            "dimensions",
            "columns",
            "report",
            "timezone",
            "on_conflict",
            "max_rejected");
  }

  public static Pipeline parse(Source source) {
    return parse(
        source.fileName(), source.text(), schemaFile -> requireNonNull(source.schemaText()));
  }

  static Pipeline parse(String fileName, String text, UnaryOperator<String> readSchemaFile) {
    PipelineParser parser = new PipelineParser(YamlNode.parse(fileName, text));
    String schemaText =
        parser.root.find("schema").map(YamlNode::text).map(readSchemaFile).orElse(null);
    return parser.pipeline(new Source(fileName, text, schemaText));
  }

  private Pipeline pipeline(Source source) {
    WireFormat wireFormat =
        WireFormat.valueOf(
            root.find("format")
                .map(node -> node.choice(List.of("avro", "confluent", "json")))
                .orElse("avro")
                .toUpperCase(Locale.ROOT));
    String schemaText = source.schemaText();
    Schema declared =
        schemaText == null ? null : at(root.get("schema"), () -> AvroSchemas.parse(schemaText));
    List<Field> fields = fields(declared);
    Schema schema = declared;
    if (schema == null && wireFormat != WireFormat.JSON) {
      schema = at(root.get("fields"), () -> AvroSchemas.impliedBy(fields));
    }
    return new Pipeline(
        source,
        topic(),
        wireFormat,
        registry(wireFormat),
        wireFormat == WireFormat.JSON ? null : schema,
        fields,
        id(fields),
        root.find("dimensions").map(YamlNode::items).orElse(List.of()).stream()
            .map(PipelineParser::dimension)
            .toList(),
        root.find("columns").map(YamlNode::entries).orElse(List.of()).stream()
            .map(
                entry ->
                    new DerivedColumn(Names.normalize(entry.key()), entry.text(), entry.place()))
            .toList(),
        report(),
        requireNonNullElse(FieldParser.timezone(root), ZoneId.of("UTC")),
        root.find("on_conflict")
            .map(node -> node.choice(List.of("fail", "keep_first")))
            .orElse("fail")
            .equals("keep_first"),
        root.find("max_rejected")
            .map(node -> at(node, () -> Share.parse(node.text())))
            .orElse(0.5));
  }

  private String topic() {
    return root.find("topic")
        .map(node -> at(node, () -> TopicAdmin.requireTopicName(node.text())))
        .orElse("orders");
  }

  private List<Field> fields(@Nullable Schema declared) {
    if (declared != null && root.find("fields").isEmpty()) {
      return at(root.get("schema"), () -> AvroSchemas.fieldsOf(declared));
    }
    List<Field> fields = new ArrayList<>();
    for (YamlNode entry : root.get("fields").entries()) {
      Field field = FieldParser.field(entry);
      fields.add(
          declared == null ? field : at(entry, () -> AvroSchemas.requireIn(declared, field)));
    }
    return List.copyOf(fields);
  }

  private List<String> id(List<Field> fields) {
    List<String> id = new ArrayList<>();
    for (YamlNode item : root.get("id").items()) {
      String name = Names.normalize(item.text());
      if (!Field.names(fields).contains(name)) {
        throw item.mistake(
            "id names %s, which is not a field. %s",
            name, Names.suggest(name, Field.names(fields)));
      }
      id.add(name);
    }
    if (id.isEmpty()) {
      throw root.get("id").mistake("id needs the fields that together identify an order.");
    }
    return id.stream().distinct().toList();
  }

  private @Nullable URI registry(WireFormat wireFormat) {
    if (wireFormat != WireFormat.CONFLUENT) {
      if (root.find("registry").isPresent()) {
        throw root.get("registry").mistake("registry needs format: confluent.");
      }
      return null;
    }
    YamlNode node = root.get("registry");
    if (node.text().contains("@")) {
      throw node.mistake(
          "the pipeline is stored with the tables, so it cannot hold a password. Put USER:PASSWORD in %s.",
          SchemaRegistry.CREDENTIALS_VARIABLE);
    }
    if (!node.text().matches("https?://[^/_\\s]+(/\\S*)?")) {
      throw node.mistake(
          "registry needs a URL such as http://localhost:8081, with no underscore in its host.");
    }
    return at(node, () -> URI.create(node.text().replaceAll("/+$", "")));
  }

  private static DimensionSpec dimension(YamlNode node) {
    node.allowing(
        "path", "join", "columns", "optional", "valid", "encoding", "delimiter", "decimal_mark");
    Map<String, String> join = new LinkedHashMap<>();
    node.get("join")
        .entries()
        .forEach(entry -> join.put(Names.normalize(entry.key()), entry.text()));
    if (join.isEmpty()) {
      throw node.get("join")
          .mistake("join needs at least one entry, order_column: dimension_column.");
    }
    String encoding = node.textOrNull("encoding");
    String delimiter = node.textOrNull("delimiter");
    String decimalMark = node.textOrNull("decimal_mark");
    return new DimensionSpec(
        node.get("path").text(),
        join,
        node.find("columns")
            .map(columns -> columns.entries().stream().map(FieldParser::field).toList())
            .orElse(null),
        node.find("optional").map(YamlNode::bool).orElse(false),
        node.find("valid").map(PipelineParser::validity).orElse(null),
        at(
            node,
            () -> CsvSettings.of(encoding, delimiter, decimalMark, CsvSettings.Origin.PIPELINE)),
        node.place());
  }

  private static Validity validity(YamlNode node) {
    node.allowing("at", "from", "to", "format", "timezone", "to_inclusive");
    return new Validity(
        Names.normalize(node.get("at").text()),
        node.get("from").text(),
        node.get("to").text(),
        FieldParser.timeFormat(node),
        FieldParser.timezone(node),
        node.find("to_inclusive").map(YamlNode::bool).orElse(null));
  }

  private ReportColumns report() {
    Optional<YamlNode> report =
        root.find("report").map(node -> node.allowing("time", "units", "revenue"));
    BinaryOperator<String> column =
        (key, usual) ->
            report
                .flatMap(node -> node.find(key))
                .map(node -> Names.normalize(node.text()))
                .orElse(usual);
    return new ReportColumns(
        column.apply("time", "order_ts"),
        column.apply("units", "quantity"),
        column.apply("revenue", "revenue"),
        report.stream()
            .flatMap(node -> node.entries().stream())
            .collect(toMap(YamlNode::key, YamlNode::place)));
  }

  /** Gives a refusal from elsewhere its place in the file. */
  private static <T> T at(YamlNode node, Supplier<T> reading) {
    try {
      return reading.get();
    } catch (IllegalArgumentException e) {
      throw node.mistake("%s", requireNonNullElse(e.getMessage(), "this cannot be read."));
    }
  }
}
