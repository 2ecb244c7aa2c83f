package kiosko.schemas.pipeline;

import static java.util.Objects.requireNonNullElse;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import kiosko.core.failure.RefusedException;
import kiosko.core.text.Durations;
import kiosko.core.text.Names;
import kiosko.core.text.Share;
import kiosko.core.text.Text;
import kiosko.schemas.avro.AvroSchemas;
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
  private boolean usesRegistry;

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
            "max_rejected",
            "publish",
            "history");
  }

  public static Pipeline parse(Source source) {
    return new PipelineParser(YamlNode.parse(source.fileName(), source.text())).pipeline(source);
  }

  static PipelineFile parse(Path file, String text, UnaryOperator<String> readSchemaFile) {
    String fileName = String.valueOf(file.getFileName());
    PipelineParser parser = new PipelineParser(YamlNode.parse(fileName, text));
    String schemaText =
        parser
            .root
            .find("schema")
            .map(node -> requirePath(node, file))
            .map(readSchemaFile)
            .orElse(null);
    Map<Integer, DatabaseQuery> queries = new HashMap<>();
    List<YamlNode> dimensions = parser.dimensions();
    for (int i = 0; i < dimensions.size(); i++) {
      dimensions.get(i).find("path").ifPresent(node -> requirePath(node, file));
      if (dimensions.get(i).find("jdbc").isPresent()) {
        queries.put(i, DatabaseQuery.of(dimensions.get(i).get("jdbc")));
      }
    }
    String stored = queries.isEmpty() ? text : withoutLogins(fileName, text);
    return new PipelineFile(
        file, parser.pipeline(new Source(fileName, stored, schemaText)), queries);
  }

  @CanIgnoreReturnValue
  private static String requirePath(YamlNode node, Path pipelineFile) {
    try {
      Path unused = pipelineFile.resolveSibling(node.text());
      return node.text();
    } catch (InvalidPathException e) {
      throw node.mistake(
          "%s cannot name a file here: %s.", Text.quoted(node.text()), e.getReason());
    }
  }

  /** Comments go too, since one may hold an old password. */
  private static String withoutLogins(String fileName, String text) {
    PipelineParser copy = new PipelineParser(YamlNode.parse(fileName, text));
    copy.dimensions().forEach(entry -> entry.find("jdbc").ifPresent(jdbc -> jdbc.retain("query")));
    return copy.root.toYaml();
  }

  private List<YamlNode> dimensions() {
    return root.find("dimensions").map(YamlNode::items).orElse(List.of());
  }

  private Pipeline pipeline(Source source) {
    WireFormat wireFormat = root.choice("format", WireFormat.AVRO);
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
    RegistryUrl registry =
        wireFormat == WireFormat.CONFLUENT || shape.keyFormat() == OrderShape.KeyFormat.CONFLUENT
            ? registry()
            : null;
    List<DimensionSpec> dimensions =
        dimensions().stream().map(entry -> DimensionParser.parse(entry, this::registry)).toList();
    Publication publish =
        root.find("publish").map(node -> publication(node, order.id(), dimensions)).orElse(null);
    if (!usesRegistry && root.find("registry").isPresent()) {
      throw root.get("registry").mistake("registry needs format: confluent.");
    }
    return new Pipeline(
        source,
        topic(),
        wireFormat,
        registry,
        wireFormat == WireFormat.JSON ? null : schema,
        fields,
        order.id(),
        shape,
        dimensions,
        root.entriesOf("columns").stream().map(PipelineParser::derived).toList(),
        report(),
        requireNonNullElse(FieldParser.timezone(root), ZoneId.of("UTC")),
        root.choice("on_conflict", "fail", "keep_first").equals("keep_first"),
        root.find("max_rejected")
            .map(node -> node.check(() -> Share.parse(node.text())))
            .orElse(DEFAULT_MAX_REJECTED),
        publish,
        root.find("history").map(PipelineParser::history).orElse(null));
  }

  /** A running query, or a follower's step, needs the files that it has started with. */
  private static Duration history(YamlNode node) {
    Duration length = node.check(() -> Durations.parse(node.text()));
    if (length.toMinutes() < 10 || length.toDays() > 3650) {
      throw node.mistake("history must be between 10m and 3650d.");
    }
    return length.truncatedTo(ChronoUnit.MINUTES);
  }

  private String topic() {
    return root.find("topic").map(YamlNode::topicName).orElse("orders");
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

  private RegistryUrl registry() {
    usesRegistry = true;
    return RegistryUrl.of(root.get("registry"));
  }

  private Publication publication(YamlNode node, List<String> id, List<DimensionSpec> dimensions) {
    node.allowing("topic", "format", "key");
    WireFormat format = node.choice("format", WireFormat.JSON);
    List<String> key =
        node.find("key").map(YamlNode::items).orElse(List.of()).stream()
            .map(item -> Names.normalize(item.text()))
            .distinct()
            .toList();
    Publication publish =
        new Publication(
            node.get("topic").topicName(),
            format,
            key.isEmpty() ? id : key,
            format == WireFormat.CONFLUENT ? registry() : null,
            node.place());
    publish.requireOtherThan(topic());
    for (DimensionSpec dimension : dimensions) {
      if (dimension.source() instanceof DimensionSpec.Topic input) {
        publish.requireOtherThan(input.name());
      }
    }
    return publish;
  }

  private static DerivedColumn derived(YamlNode entry) {
    return new DerivedColumn(Names.normalize(entry.key()), entry.text(), entry.place());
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
