package kiosko.schemas.wire;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.DecimalNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Lists;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import kiosko.core.failure.Causes;
import kiosko.schemas.avro.AvroSchemas;
import kiosko.schemas.avro.AvroTime;
import kiosko.schemas.pipeline.Envelope;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.DecimalEncoding;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.PathStep;
import kiosko.schemas.value.ValueType;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericFixed;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.DecoderFactory;
import org.jspecify.annotations.Nullable;

/**
 * A whole record as a tree, with its logical types as text or numbers, for finding out which fields
 * it has.
 */
public final class RecordTree {
  private static final JsonNodeFactory NODES = JsonNodeFactory.instance;
  private static final Field ANY = Field.optional("a value", ValueType.STRING);

  // The fast reader makes objects of the Java classes that a schema names.
  private static final GenericData AVRO = new GenericData().setFastReaderEnabled(false);

  private RecordTree() {}

  /**
   * An envelope is taken out of Connect's wrapper. Throws {@link BadValueException} if it is not
   * JSON.
   */
  public static JsonNode ofJson(byte[] bytes, int start) {
    try {
      JsonNode root = JsonTree.MAPPER.readTree(bytes, start, bytes.length - start);
      return ConnectJson.isWrapper(root) && isEnvelope(root.path("payload"))
          ? typed(root.path("payload"), root.path("schema"))
          : root;
    } catch (IOException | NumberFormatException e) {
      throw JsonTree.notJson(e);
    }
  }

  public static JsonNode ofAvro(Schema schema, byte[] bytes, int start) {
    // Avro's reader trusts the lengths that a record declares, and has no limit on nesting.
    @Nullable Object[] unused =
        new AvroWalker(new AvroBinding.Unwanted(schema), 0).leadingValues(bytes, start);
    try {
      Object datum =
          new GenericDatumReader<>(schema, schema, AVRO)
              .read(
                  null,
                  DecoderFactory.get().binaryDecoder(bytes, start, bytes.length - start, null));
      return typed(
          datum,
          schema,
          schema.getType() == Schema.Type.RECORD
              && Envelope.hasItsMembers(AvroSchemas.memberNames(schema)));
    } catch (IOException
        | AvroRuntimeException
        | IndexOutOfBoundsException
        | UnsupportedOperationException e) {
      throw new BadValueException("it is not a record of its schema: %s", Causes.reason(e));
    }
  }

  public static boolean isEnvelope(JsonNode root) {
    return Envelope.hasItsMembers(Lists.newArrayList(root.fieldNames()));
  }

  /**
   * What a pipeline's path would find here: the JSON in a text, or the number in Debezium's object
   * for a decimal.
   */
  public static JsonNode opened(JsonNode node) {
    try {
      if (JsonTree.isScaledDecimal(node)) {
        return DecimalNode.valueOf(
            DecimalEncoding.ofBase64(
                node.path("value").textValue(), node.path("scale").intValue(), ANY));
      }
      return node.isTextual() && node.textValue().matches("(?s)\\s*[{\\[].*")
          ? JsonTree.MAPPER.readTree(node.textValue())
          : node;
    } catch (IOException | BadValueException | NumberFormatException onlyLookedLikeIt) {
      return node;
    }
  }

  private static JsonNode typed(JsonNode node, JsonNode schema) {
    if (node.isArray()) {
      return NODES
          .arrayNode()
          .addAll(node.valueStream().map(element -> typed(element, schema.path("items"))).toList());
    }
    if (node.isObject()) {
      ObjectNode object = NODES.objectNode();
      node.forEachEntry(
          (name, member) ->
              object.set(
                  name, typed(member, ConnectJson.memberOf(schema, new PathStep(name, Set.of())))));
      return object;
    }
    return node.isNull()
        ? node
        : ConnectJson.meaningOf(schema, ANY)
            .map(
                meaning ->
                    leaf(meaning.apply(node.isNumber() ? node.decimalValue() : node.asText())))
            .orElse(node);
  }

  private static JsonNode typed(@Nullable Object datum, Schema schema, boolean fromConnect) {
    if (datum == null) {
      return NODES.nullNode();
    }
    if (schema.isUnion()) {
      return typed(datum, schema.getTypes().get(AVRO.resolveUnion(schema, datum)), fromConnect);
    }
    if (datum instanceof Collection<?> elements) {
      return NODES
          .arrayNode()
          .addAll(
              elements.stream()
                  .map(element -> typed(element, schema.getElementType(), fromConnect))
                  .toList());
    }
    ObjectNode object = NODES.objectNode();
    if (datum instanceof GenericRecord record) {
      if (AvroSchemas.isScaledDecimal(schema)) {
        return leaf(
            DecimalEncoding.ofBytes((byte[]) stored(record.get(1)), (int) record.get(0), ANY));
      }
      schema
          .getFields()
          .forEach(
              member ->
                  object.set(
                      member.name(),
                      typed(record.get(member.pos()), member.schema(), fromConnect)));
    } else if (datum instanceof Map<?, ?> map) {
      map.forEach(
          (key, value) ->
              object.set(key.toString(), typed(value, schema.getValueType(), fromConnect)));
    } else {
      Optional<AvroTime> time =
          AvroTime.ofConnect(schema.getProp("connect.name"))
              .filter(unused -> fromConnect && datum instanceof Number);
      UnaryOperator<Object> meaning =
          time.isPresent() ? time.get() : AvroLogicalTypes.of(schema, null, false, ANY);
      try {
        return leaf(meaning == null ? datum : meaning.apply(stored(datum)));
      } catch (BadValueException rawBytes) {
        return NODES.arrayNode();
      }
    }
    return object;
  }

  private static Object stored(Object datum) {
    if (datum instanceof ByteBuffer buffer) {
      byte[] bytes = new byte[buffer.remaining()];
      buffer.duplicate().get(bytes);
      return bytes;
    }
    return datum instanceof GenericFixed fixed ? fixed.bytes() : datum;
  }

  private static JsonNode leaf(Object value) {
    if (value instanceof Boolean flag) {
      return NODES.booleanNode(flag);
    }
    return value instanceof Number number && Double.isFinite(number.doubleValue())
        ? DecimalNode.valueOf(
            number instanceof BigDecimal exact ? exact : new BigDecimal(number.toString()))
        : NODES.textNode(value.toString());
  }
}
