package kiosko.tests.job;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static kiosko.core.text.Text.format;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.primitives.Bytes;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kiosko.audit.check.SparkValues;
import kiosko.job.source.decode.Chunk;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.pipeline.PipelineParser;
import kiosko.schemas.registry.SchemaRegistry;
import kiosko.schemas.wire.EnvelopeReader;
import kiosko.schemas.wire.Framing;
import kiosko.schemas.wire.RawRecord;
import kiosko.simulator.reference.ReferenceDecoder;
import kiosko.spark.row.SparkTypes;
import kiosko.tests.fixture.Orders;
import kiosko.tests.fixture.TestRegistry;
import org.apache.avro.Schema;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/**
 * What the job's decoder makes of envelopes, keys and items. The audit's must agree on each record,
 * however it is damaged.
 */
class RecordShapesTest {
  private static final String ENVELOPE =
      """
      envelope: debezium
      timezone: America/Bogota
      fields: {id: long, total: "decimal(10,2)", tip: "decimal(4,2)?", placed: timestamp, due: "date?", note: "string?", lsn: {type: long, from: $source.lsn}}
      id: id
      """;
  private static final String CONNECT_SCHEMA =
      """
      {'type': 'struct', 'fields': [{'field': 'before', 'fields': ROW}, {'field': 'after', 'fields': ROW}]}"""
          .replace(
              "ROW",
              """
      [{'field': 'total', 'name': 'org.apache.kafka.connect.data.Decimal', 'parameters': {'scale': '2'}},
       {'field': 'placed', 'name': 'io.debezium.time.MicroTimestamp'}, {'field': 'due', 'name': 'io.debezium.time.Date'}]""");
  private static final String ROW =
      "{'id': 7, 'total': '/gSU', 'tip': {'scale': 1, 'value': 'Dw=='}, 'placed': 1772442900048491, 'due': 20517}";
  private static final String CREATED =
      "7|-1299.00|1.50|2026-03-02T14:15:00.048491Z|2026-03-05|null|5|false";

  @AutoClose private final TestRegistry registry = new TestRegistry();

  @Test
  void anEnvelopeInConnectsJsonIsReadByItsSchemaAndEachWayOfNotBeingOneIsNamed() {
    Pipeline pipeline = pipeline("format: json\n" + ENVELOPE);
    String key = "{'schema': {}, 'payload': {'id': 7}}";
    assertThat(
            outcomes(
                pipeline,
                key,
                wrapped(event("c", "null", ROW)),
                wrapped(event("u", ROW, ROW)),
                "{'payload': " + event("r", "null", ROW) + ", 'schema': " + CONNECT_SCHEMA + "}",
                wrapped(event("d", "{'id': 7, 'total': null}", "null")),
                event("d", "null", "null"),
                null,
                wrapped(
                    event(
                        "u",
                        "null",
                        ROW.replace("'due'", "'note': '__debezium_unavailable_value', 'due'"))),
                event("t", "null", "null"),
                event("m", "null", "null"),
                ROW,
                event("c", "null", ROW)))
        .containsExactly(
            CREATED,
            CREATED,
            CREATED,
            "7|null|null|null|null|null|null|true",
            "7|null|null|null|null|null|null|true",
            "filtered",
            "note is not in this change: Debezium sent __debezium_unavailable_value for it. Set REPLICA IDENTITY FULL on the table",
            EnvelopeReader.TRUNCATE,
            "op is \"m\", and a change to an order is c, r, u or d",
            "the record has no op, so it is not an envelope of Debezium's. If a transform has unwrapped it, remove envelope",
            "total is \"/gSU\", which does not fit the type decimal(10,2) (if Kafka Connect wrote it, give the field format: base64)");
    assertThat(
            outcomes(
                pipeline("format: json\nfields: {id: long}\nid: id\n"),
                key,
                event("c", "null", ROW)))
        .singleElement()
        .asString()
        .endsWith("set envelope: debezium");
  }

  @Test
  void anEnvelopeInAvroIsReadByConnectsNamesForItsTypes() {
    String schema =
        """
        {"type": "record", "name": "Envelope", "fields": [
          {"name": "before", "type": ["null", {"type": "record", "name": "Value", "fields": [
            {"name": "id", "type": "long"},
            {"name": "total", "type": {"type": "bytes", "logicalType": "decimal", "precision": 10, "scale": 2}},
            {"name": "tip", "type": {"type": "record", "name": "VariableScaleDecimal", "fields": [{"name": "scale", "type": "int"}, {"name": "value", "type": "bytes"}]}},
            {"name": "placed", "type": {"type": "long", "connect.name": "io.debezium.time.MicroTimestamp"}},
            {"name": "due", "type": {"type": "int", "connect.name": "io.debezium.time.Date"}}]}]},
          {"name": "after", "type": ["null", "Value"]},
          {"name": "source", "type": {"type": "record", "name": "Source", "fields": [{"name": "lsn", "type": "long"}]}},
          {"name": "op", "type": "string"}]}""";
    Schema envelope = new Schema.Parser().parse(schema);
    Schema value = envelope.getField("after").schema().getTypes().get(1);
    Object row =
        Orders.record(
            value,
            7L,
            ByteBuffer.wrap(BigInteger.valueOf(-129_900).toByteArray()),
            Orders.record(value.getField("tip").schema(), 1, ByteBuffer.wrap(new byte[] {15})),
            1772442900048491L,
            20_517);
    Object source = Orders.record(envelope.getField("source").schema(), 5L);
    byte[] key =
        registry.framed(
            "{\"type\": \"record\", \"name\": \"Key\", \"fields\": [{\"name\": \"id\", \"type\": \"long\"}]}",
            7L);
    String confluent = "format: confluent\nregistry: " + registry.url() + "\n";

    assertThat(
            outcomes(
                pipeline(confluent + ENVELOPE),
                key,
                registry.framed(schema, null, row, source, "c"),
                registry.framed(schema, null, null, source, "d")))
        .containsExactly(CREATED, "7|null|null|null|null|null|null|true");
    assertThat(
            outcomes(
                pipeline(confluent + "fields: {id: long}\nid: id\n"),
                key,
                registry.framed(schema, null, row, source, "c")))
        .singleElement()
        .asString()
        .endsWith("set envelope: debezium");
  }

  @Test
  void aFlattenedChangeIsRefusedForAValueThatDebeziumLeftOut() {
    assertThat(
            outcomes(
                pipeline(
                    "format: json\nfields: {id: long, note: string, __deleted: string}\nid: id\ndeleted: __deleted = 'true'\n"),
                "",
                "{'id': 1, 'note': '__debezium_unavailable_value', '__deleted': 'false'}"))
        .singleElement()
        .asString()
        .startsWith("note is not in this change");
  }

  @Test
  void aFilterLeavesOutRecordsOfAnotherNameAndSaysWhichFieldItLacks() {
    String sale =
        "{\"type\": \"record\", \"name\": \"Sale\", \"fields\": [{\"name\": \"id\", \"type\": \"long\"}, {\"name\": \"kind\", \"type\": \"string\"}]}";
    String refund = sale.replace("Sale", "Refund");
    String filter = "id: id\nwhere: kind = 'sale'\n";
    Pipeline named =
        PipelineParser.parse(
            new Pipeline.Source(
                "p",
                "format: confluent\nregistry: " + registry.url() + "\nschema: s.avsc\n" + filter,
                sale));

    assertThat(
            outcomes(
                named,
                new byte[0],
                registry.framed(sale, 1L, "sale"),
                registry.framed(refund, 1L, "refund"),
                registry.framed(refund, 1L, "sale")))
        .satisfiesExactly(
            it -> assertThat(it).isEqualTo("1|sale"),
            it -> assertThat(it).isEqualTo("filtered"),
            it -> assertThat(it).startsWith("the record holds a Refund"));
    assertThat(
            outcomes(
                pipeline("format: json\nfields: {id: long, kind: string}\n" + filter), "", "{}"))
        .singleElement()
        .asString()
        .contains("where could not leave it out, since kind is required");
  }

  @Test
  void anOrderWhoseTextItsItemsWouldRepeatTooOftenIsMalformed() {
    String order =
        "{'id': '"
            + "x".repeat(250_000)
            + "', 'lines': ["
            + "{'n': 1},".repeat(9_999)
            + "{'n': 1}]}";

    assertThat(
            outcomes(
                pipeline(
                    "format: json\nfields: {id: string}\nitems: {from: lines, fields: {n: int}}\nid: id\n"),
                "",
                order))
        .containsExactly(
            "the order's own text, repeated for the 10,000 items of lines, is more than 64 MB, the limit for one order");
  }

  @Test
  void aFlatRecordMayHaveTheMembersOfAnEnvelope() {
    String members =
        Stream.of("id", "before", "after", "op")
            .map(name -> "{\"name\": \"" + name + "\", \"type\": \"long\"}")
            .collect(joining(","));

    assertThat(
            outcomes(
                pipeline(
                    "format: confluent\nregistry: "
                        + registry.url()
                        + "\nfields: {id: long}\nid: id\n"),
                new byte[0],
                registry.framed(
                    "{\"type\": \"record\", \"name\": \"R\", \"fields\": [" + members + "]}",
                    7L,
                    1L,
                    2L,
                    3L)))
        .containsExactly("7");
  }

  @Test
  void aSubjectOfJsonSchemaIsReadAsJson() {
    registry.replies.put(
        "/schemas/ids/12?subject=t-value",
        () -> TestRegistry.Reply.schema("{}", ", 'schemaType': 'JSON'"));
    Pipeline pipeline =
        pipeline(
            "format: confluent\nregistry: "
                + registry.url()
                + "\nfields: {id: long, total: {type: decimal, from: grand-total}}\nid: id\n");

    assertThat(
            outcomes(
                pipeline,
                new byte[0],
                Bytes.concat(Framing.confluentHeader(12), json("{'id': 1, 'grand-total': 4.5}"))))
        .containsExactly("1|4.50");
  }

  @Test
  void aPathGoesOnIntoAKeyOrATextThatHoldsJson() {
    Pipeline pipeline =
        pipeline(
            "format: json\nfields: {id: {type: long, from: $key.id}, city: {type: string, from: body.city}}\nitems: {from: body.lines, fields: {n: int}}\nid: id\n");

    assertThat(
            outcomes(
                pipeline,
                "{'id': 3}",
                "{'body': '{\\'city\\': \\'Lima\\', \\'lines\\': [{\\'n\\': 4}, {\\'n\\': 5}]}'}",
                "{'body': {'city': 'Lima', 'lines': null}}",
                "{'body': {'city': 'Lima', 'lines': {}}}"))
        .containsExactly(
            "3|Lima|0|4 3|Lima|1|5",
            "3|Lima|null|null",
            "lines is not an array, which items needs");
    assertThat(outcomes(pipeline, "three", "{'body': {'city': 'Lima'}}"))
        .singleElement()
        .asString()
        .startsWith("in the key, id lies inside a text, and this is not valid JSON");
  }

  @Test
  void bothDecodersAgreeOnDamagedOrdersWithItemsConditionsAndEnvelopes() {
    String shape =
        "fields: {id: long, kind: string, v: int, status: string}\nitems: {from: lines, fields: {sku: string, price: \"decimal(6,2)\"}}\nid: id\nversion: v\nwhere: kind < 'p'\ndeleted: status RLIKE '^[a-m]'\n";
    Pipeline avro = pipeline(shape);
    Schema line = avro.avroSchema().getField("lines").schema().getElementType();
    byte[] binary =
        Orders.avro(
            avro.avroSchema(),
            1L,
            "order",
            2,
            "new",
            List.of(
                Orders.record(line, "A", ByteBuffer.wrap(new byte[] {9})),
                Orders.record(line, "B", ByteBuffer.wrap(new byte[] {1, 2}))));
    byte[] text =
        json(
            "{'id':1,'kind':'order','lines':[{'sku':'A','price':'0.09'},{'price':2.58,'sku':'B'}],'v':2,'status':'new'}");
    Random random = new Random(1);
    for (var sample :
        List.of(Map.entry(avro, binary), Map.entry(pipeline("format: json\n" + shape), text))) {
      assertThat(outcomes(sample.getKey(), new byte[0], sample.getValue()))
          .containsExactly("1|order|2|new|false|0|A|0.09 1|order|2|new|false|1|B|2.58");
      assertThat(
              outcomes(
                  sample.getKey(),
                  new byte[0],
                  Orders.many(4000, i -> DecoderPropertyTest.damage(sample.getValue(), random))))
          .contains("filtered")
          .anyMatch(outcome -> outcome.contains("|true|"))
          .anyMatch(outcome -> outcome.startsWith("lines[1]: "));
    }
    byte[] change = json(wrapped(event("u", "null", ROW)));
    assertThat(
            outcomes(
                pipeline("format: json\n" + ENVELOPE),
                json("{'id': 7}"),
                Orders.many(4000, i -> DecoderPropertyTest.damage(change, random))))
        .contains(CREATED);
  }

  private static String event(String operation, String before, String after) {
    return format(
        "{'before': %s, 'after': %s, 'source': {'lsn': 5}, 'op': '%s'}", before, after, operation);
  }

  private static String wrapped(String event) {
    return "{'schema': " + CONNECT_SCHEMA + ", 'payload': " + event + "}";
  }

  private static byte[] json(String quoted) {
    return quoted == null ? null : quoted.replace('\'', '"').getBytes(UTF_8);
  }

  private static Pipeline pipeline(String yaml) {
    return PipelineParser.parse(new Pipeline.Source("p", yaml, null));
  }

  private static List<String> outcomes(Pipeline pipeline, String key, String... values) {
    return outcomes(
        pipeline, json(key), Stream.of(values).map(RecordShapesTest::json).toArray(byte[][]::new));
  }

  /** For each value its rows, or "filtered", or why it is malformed. */
  private static List<String> outcomes(Pipeline pipeline, byte[] key, byte[]... values) {
    SchemaRegistry schemas = SchemaRegistry.of(pipeline, "t", Map.of()).orElse(null);
    Chunk job = new Chunk(pipeline, schemas);
    ReferenceDecoder audit = new ReferenceDecoder(pipeline, schemas, new SparkValues());
    List<String> outcomes = new ArrayList<>();
    for (byte[] value : values) {
      RawRecord record =
          new RawRecord(0, 0, 0, RawRecord.wrap(key), RawRecord.wrap(value), List.of());
      job.decode(List.of(record));
      String found =
          job.problem(0) != null
              ? null
              : !job.isOrder(0)
                  ? "filtered"
                  : IntStream.range(0, job.firstRow(1))
                      .mapToObj(row -> text(pipeline, i -> job.columns().column(i).get(row)))
                      .collect(joining(" "));
      ReferenceDecoder.Decoded decoded = audit.decode(record);
      assertThat(
              decoded == null
                  ? null
                  : decoded.filtered()
                      ? "filtered"
                      : decoded.rows().stream()
                          .map(row -> text(pipeline, i -> row[i]))
                          .collect(joining(" ")))
          .as(() -> HexFormat.of().formatHex(value))
          .isEqualTo(found);
      outcomes.add(found == null ? job.problem(0) : found);
    }
    return outcomes;
  }

  private static String text(Pipeline pipeline, IntFunction<Object> row) {
    return IntStream.range(0, pipeline.fields().size())
        .mapToObj(i -> SparkTypes.text(row.apply(i), pipeline.fields().get(i).type()))
        .collect(joining("|"));
  }
}
