package kiosko.inputs.draft;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.TextNode;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import kiosko.core.failure.RefusedException;
import kiosko.core.failure.Setting;
import kiosko.core.kafka.KafkaConnection;
import kiosko.core.kafka.RangeReader;
import kiosko.core.kafka.TopicAdmin;
import kiosko.core.text.Names;
import kiosko.inputs.file.JsonLinesFile;
import kiosko.inputs.file.Samples;
import kiosko.schemas.registry.SchemaRegistry;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.wire.Framing;
import kiosko.schemas.wire.RecordTree;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/**
 * Some of a topic's records, or the first lines of a JSON Lines file, as trees.
 *
 * @param framing the pipeline's lines that say how they are laid out
 * @param unreadable how many more there were, tombstones aside, that are not laid out so
 * @param hasFramedKeys whether the keys have a registry's header
 */
public record RecordSample(
    String topic,
    List<String> framing,
    List<Keyed> records,
    int unreadable,
    boolean hasFramedKeys) {
  private static final int RECORDS = 10_000;
  private static final List<String> JSON = List.of("format: json");

  /** {@code key} is a text, the JSON or Avro in it, or null. */
  record Keyed(JsonNode key, JsonNode value) {}

  public static RecordSample ofTopic(KafkaConnection kafka, String topic, @Nullable URI registry) {
    List<ConsumerRecord<byte[], byte[]>> sampled;
    try (TopicAdmin admin = new TopicAdmin(kafka);
        RangeReader<byte[]> reader = RangeReader.committed(kafka, topic)) {
      sampled =
          reader.sample(admin.require(topic), RECORDS).stream()
              .filter(record -> record.value() != null)
              .toList();
    }
    if (sampled.isEmpty()) {
      throw new RefusedException("Topic %s has no records to draft a pipeline from.", topic);
    }
    if (2
            * sampled.stream()
                .filter(record -> Framing.mayBeFramed(record.value(), 0, record.value().length))
                .count()
        <= sampled.size()) {
      return read(
          topic, JSON, sampled, value -> RecordTree.ofJson(value, 0), RecordSample::plainKey);
    }
    if (registry == null) {
      throw new RefusedException(
          "The records of topic %s have a schema registry's header. Give its URL with %s.",
          topic, Setting.REGISTRY);
    }
    SchemaRegistry schemas = new SchemaRegistry(registry, topic, kafka.clientProperties());
    Function<byte[], JsonNode> framedKeys = framed(schemas.forKeys());
    return read(
        topic,
        List.of("format: confluent", "registry: " + registry),
        sampled,
        framed(schemas),
        key -> Framing.mayBeFramed(key, 0, key.length) ? framedKeys.apply(key) : plainKey(key));
  }

  static RecordSample ofFile(Path file) {
    record Parsed(JsonNode tree, int bytes) {}
    try (Stream<Parsed> lines =
        new JsonLinesFile(file)
            .read(List.of(), (line, json) -> new Parsed(RecordTree.ofJson(json, 0), json.length))) {
      List<Keyed> records =
          Samples.first(lines, RECORDS, Parsed::bytes).stream()
              .map(line -> new Keyed(NullNode.getInstance(), line.tree()))
              .toList();
      if (records.isEmpty()) {
        throw new RefusedException("%s has no orders to draft a pipeline from.", file);
      }
      String name =
          Names.normalize(
                  String.valueOf(file.getFileName()).replaceAll("(?i)\\.\\w*json\\w*(\\.gz)?$", ""))
              .replace('-', '_')
              .replaceAll("[^a-z0-9_]", "");
      return new RecordSample(name.isEmpty() ? "orders" : name, JSON, records, 0, false);
    }
  }

  private static RecordSample read(
      String topic,
      List<String> framing,
      List<ConsumerRecord<byte[], byte[]>> sampled,
      Function<byte[], JsonNode> values,
      Function<byte[], JsonNode> keys) {
    List<Keyed> records = new ArrayList<>();
    String problem = "";
    for (ConsumerRecord<byte[], byte[]> record : sampled) {
      try {
        JsonNode value = values.apply(record.value());
        if (!value.isObject()) {
          throw new BadValueException("it is not an object");
        }
        records.add(new Keyed(keyOf(record.key(), keys), value));
      } catch (BadValueException e) {
        problem = problem.isEmpty() ? e.detail() : problem;
      }
    }
    byte[] key = sampled.get(0).key();
    boolean hasFramedKeys = key != null && Framing.mayBeFramed(key, 0, key.length);
    if (2 * records.size() < sampled.size()) {
      throw new RefusedException(
          "Cannot read the records of topic %s: %s. If they are plain Avro, write a pipeline with format: avro and their schema; docs/pipeline.md shows how.",
          topic, problem);
    }
    return new RecordSample(
        topic, framing, records, sampled.size() - records.size(), hasFramedKeys);
  }

  private static JsonNode keyOf(byte @Nullable [] key, Function<byte[], JsonNode> keys) {
    try {
      return key == null ? NullNode.getInstance() : keys.apply(key);
    } catch (BadValueException e) {
      return NullNode.getInstance();
    }
  }

  private static JsonNode plainKey(byte[] key) {
    String text = new String(key, UTF_8);
    return text.codePoints().anyMatch(unit -> Character.isISOControl(unit) || unit == 0xFFFD)
        ? NullNode.getInstance()
        : RecordTree.opened(TextNode.valueOf(text));
  }

  private static Function<byte[], JsonNode> framed(SchemaRegistry registry) {
    IntFunction<Function<byte[], JsonNode>> byId =
        registry.byId(
            writer -> bytes -> RecordTree.ofAvro(writer.schema(), bytes, Framing.CONFLUENT_HEADER),
            () -> bytes -> RecordTree.ofJson(bytes, Framing.CONFLUENT_HEADER));
    return bytes -> byId.apply(Framing.schemaId(bytes, 0, bytes.length)).apply(bytes);
  }
}
