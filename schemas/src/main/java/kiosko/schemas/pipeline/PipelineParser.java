package kiosko.schemas.pipeline;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.net.URI;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.UnaryOperator;
import kiosko.core.failure.RefusedException;
import kiosko.core.text.Names;
import kiosko.core.text.Share;
import kiosko.schemas.avro.AvroSchemas;
import kiosko.schemas.pipeline.DimensionSpec.Validity;
import kiosko.schemas.pipeline.Pipeline.DerivedColumn;
import kiosko.schemas.pipeline.Pipeline.ReportColumns;
import kiosko.schemas.pipeline.Pipeline.Source;
import kiosko.schemas.pipeline.Pipeline.WireFormat;
import kiosko.schemas.value.Field;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** Turns a pipeline file's text into a {@link Pipeline}, or names the line of its first mistake. */
public final class PipelineParser {
  private static final double DEFAULT_MAX_REJECTED = 0.5;

  private final YamlNode root;

  private PipelineParser(YamlNode root) {
    this.root =
        root.allowing(
            "topic",
            "format",
            "registry",
            "schema",
            "key_format",
            "envelope",
            "fields",
            "items",
            "id",
            "version",
            "where",
            "deleted",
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
            root.choice("format", "avro", "confluent", "json").toUpperCase(Locale.ROOT));
    String schemaText = source.schemaText();
    Schema declared =
        schemaText == null ? null : root.get("schema").check(() -> AvroSchemas.parse(schemaText));
    OrderParser order = new OrderParser(root, declared);
    OrderShape shape = order.shape(wireFormat);
    List<Field> fields = order.fields(shape);
    Schema schema = declared;
    if (schema == null && wireFormat != WireFormat.JSON && !shape.envelope()) {
      schema = impliedSchema(fields, wireFormat);
    }
    return new Pipeline(
        source,
        topic(),
        wireFormat,
        registry(
            wireFormat == WireFormat.CONFLUENT
                || shape.keyFormat() == OrderShape.KeyFormat.CONFLUENT),
        wireFormat == WireFormat.JSON ? null : schema,
        fields,
        order.id(),
        shape,
        root.find("dimensions").map(YamlNode::items).orElse(List.of()).stream()
            .map(PipelineParser::dimension)
            .toList(),
        root.entriesOf("columns").stream().map(PipelineParser::derived).toList(),
        report(),
        requireNonNullElse(FieldParser.timezone(root), ZoneId.of("UTC")),
        root.choice("on_conflict", "fail", "keep_first").equals("keep_first"),
        root.find("max_rejected")
            .map(node -> node.check(() -> Share.parse(node.text())))
            .orElse(DEFAULT_MAX_REJECTED));
  }

  private String topic() {
    return root.find("topic")
        .map(node -> node.check(() -> Names.requireTopicName(node.text())))
        .orElse("orders");
  }

  /** A registry's subject may be of JSON, whose names need not suit Avro. */
  private @Nullable Schema impliedSchema(List<Field> fields, WireFormat wireFormat) {
    try {
      return root.get("fields").check(() -> AvroSchemas.impliedBy(fields));
    } catch (RefusedException e) {
      if (wireFormat == WireFormat.CONFLUENT) {
        return null;
      }
      throw e;
    }
  }

  private @Nullable URI registry(boolean needed) {
    if (!needed) {
      if (root.find("registry").isPresent()) {
        throw root.get("registry").mistake("registry needs format: confluent.");
      }
      return null;
    }
    YamlNode node = root.get("registry");
    if (node.text().contains("@")) {
      throw node.mistake(
          "the pipeline is stored with the tables, so it cannot hold a password. Put USER:PASSWORD in %s.",
          Pipeline.REGISTRY_AUTH_VARIABLE);
    }
    if (!node.text().matches("https?://[^/_\\s]+(/\\S*)?")) {
      throw node.mistake(
          "registry needs a URL such as http://localhost:8081, with no underscore in its host.");
    }
    return node.check(() -> URI.create(node.text().replaceAll("/+$", "")));
  }

  private static DerivedColumn derived(YamlNode entry) {
    return new DerivedColumn(Names.normalize(entry.key()), entry.text(), entry.place());
  }

  private static DimensionSpec dimension(YamlNode node) {
    node.allowing(
        "path", "join", "columns", "optional", "valid", "encoding", "delimiter", "decimal_mark");
    Map<String, String> join = new LinkedHashMap<>();
    YamlNode pairs = node.get("join");
    pairs.entries().forEach(entry -> join.put(Names.normalize(entry.key()), entry.text()));
    if (join.isEmpty()) {
      throw pairs.mistake("join needs at least one entry, order_column: dimension_column.");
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
        node.check(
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
    Map<String, String> names = new HashMap<>();
    Map<String, String> places = new HashMap<>();
    root.find("report").ifPresent(node -> node.allowing("time", "units", "revenue"));
    for (YamlNode entry : root.entriesOf("report")) {
      names.put(entry.key(), Names.normalize(entry.text()));
      places.put(entry.key(), entry.place());
    }
    return new ReportColumns(
        names.getOrDefault("time", "order_ts"),
        names.getOrDefault("units", "quantity"),
        names.getOrDefault("revenue", "revenue"),
        places);
  }
}
