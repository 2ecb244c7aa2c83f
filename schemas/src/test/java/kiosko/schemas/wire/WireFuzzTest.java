package kiosko.schemas.wire;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

import com.fasterxml.jackson.databind.node.TextNode;
import com.google.common.primitives.Bytes;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import kiosko.schemas.avro.AvroSchemas;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.pipeline.PipelineParser;
import kiosko.schemas.registry.WriterSchema;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.Conversion;
import kiosko.schemas.value.Field;
import kiosko.tests.fixture.Fuzz;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.Encoder;
import org.apache.avro.io.EncoderFactory;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class WireFuzzTest {
  private static final String FIELDS =
      """
      id: id
      fields:
        id: string
        at: timestamp?
        price: decimal?
        rate: decimal?
        kind: string?
        channel: {type: "string?", from: attrs.channel}
        inner: {type: "long?", from: note.n}
      items: {from: lines, fields: {units: int}}
      """;
  private static final String SCHEMA =
      """
      {"type": "record", "name": "Sale", "fields": [
        {"name": "id", "type": "string", "aliases": ["key"]},
        {"name": "at", "type": {"type": "long", "logicalType": "timestamp-millis"}, "default": 0},
        {"name": "price", "type": {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}, "default": "a"},
        {"name": "rate", "default": {"scale": 1, "value": "a"}, "type": {"type": "record", "name": "Scaled", "fields": [
          {"name": "scale", "type": "int"}, {"name": "value", "type": "bytes"}]}},
        {"name": "kind", "default": "A", "type": [{"type": "enum", "name": "Kind", "symbols": ["A", "B"], "default": "A"}, "null"]},
        {"name": "attrs", "type": {"type": "map", "values": "string"}, "default": {"Channel": "web"}},
        {"name": "note", "type": "string", "default": "{}"},
        {"name": "lines", "type": {"type": "array", "items": {"type": "record", "name": "Line", "fields": [
          {"name": "units", "type": "int"}, {"name": "weight", "type": "float"}, {"name": "gift", "type": "boolean"}]}}},
        {"name": "chain", "type": {"type": "record", "name": "Link", "fields": [{"name": "next", "type": ["null", "Link"]}]}}]}
      """;
  private static final String AVRO_AS_JSON =
      """
      {"id": "a", "at": 1772442900000, "price": "ab", "rate": {"scale": 2, "value": "c"}, "kind": {"Kind": "B"},
       "attrs": {"x": "y", "Channel": "web"}, "note": "{\\"n\\": 1}",
       "lines": [{"units": 1, "weight": 0.5, "gift": true}, {"units": 2, "weight": 1.0, "gift": false}],
       "chain": {"next": {"Link": {"next": null}}}}
      """;
  private static final String JSON =
      """
      {"ID":"ñ\\u00e9","at":"2026-03-02T09:15:00Z","price":19.99,"attrs":{"channel":"web"},"x":[{"y":[1e3,null]}],"lines":[{"units":1},{"units":2}]}""";
  private static final String JSON_IN_TEXT =
      """
      {"id":7,"rate":{"scale":2,"value":"B88="},"note":"{\\"n\\":1}","lines":"[{\\"units\\":1}]"}""";
  private static final String WRAPPER =
      """
      {"schema":{"fields":[{"field":"after","fields":[{"field":"at","name":"io.debezium.time.MicroTimestamp"},\
      {"field":"price","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"2"}}]}]},"payload":""";
  private static final String CREATE =
      """
      {"before":null,"after":{"id":"a","at":1772442900000000,"price":"B88=","lines":[{"units":1}]},"op":"c"}""";
  private static final List<String> EVENTS =
      List.of(
          WRAPPER + CREATE + "}",
          CREATE.replace("1772442900000000", "null").replace("B88=", "1.5"),
          "{\"before\":{},\"after\":null,\"op\":\"d\"}");

  private static final Pipeline AVRO = pipeline("schema: s\n" + FIELDS, SCHEMA);
  private static final Pipeline PLAIN = pipeline("format: json\n" + FIELDS, null);
  private static final Pipeline DEBEZIUM =
      pipeline("format: json\nenvelope: debezium\n" + FIELDS, null);
  private static final Fuzz FUZZ = new Fuzz(1, 2000, BadValueException.class);

  @Test
  void avroRecords() throws IOException {
    RecordReader reader = reader(AVRO);
    FUZZ.bytes(List.of(avro()), value -> convert(AVRO, reader, record(null, value)));
  }

  @Test
  void avroRecordsAsTrees() throws IOException {
    FUZZ.bytes(List.of(avro()), value -> RecordTree.ofAvro(AVRO.avroSchema(), value, 0));
  }

  @Test
  void writersAndReadersSchemas() throws IOException {
    byte[] value = avro();
    Schema intact = AVRO.avroSchema();
    FUZZ.text(
        List.of(SCHEMA),
        text -> {
          Schema damaged;
          try {
            damaged = AvroSchemas.parse(text);
          } catch (IllegalArgumentException notASchema) {
            return;
          }
          List<Field> fields = AVRO.fields();
          AvroBinding asReader =
              AvroResolution.bind(WriterSchema.of(intact), damaged, true, false, fields);
          AvroBinding asWriter =
              AvroResolution.bind(WriterSchema.of(damaged), intact, true, true, fields);
          for (AvroBinding binding : List.of(asReader, asWriter)) {
            new AvroWalker(binding, fields.size())
                .read(value, 0, value.length, new Object[fields.size()]);
          }
          RecordTree.ofAvro(damaged, value, 0);
        });
  }

  @Test
  void theJsonReaderAgreesWithTheTree() {
    JsonReader reader = new JsonReader(PLAIN.fields());
    JsonTree tree = new JsonTree(PLAIN.fields());
    FUZZ.bytes(
        utf8(List.of(JSON, JSON_IN_TEXT)),
        json ->
            assertThat(
                    outcome(
                        () -> {
                          Object[] row = new Object[PLAIN.fields().size()];
                          reader.read(json, 0, json.length, row);
                          return row;
                        }))
                .isEqualTo(outcome(() -> tree.values(json))));
  }

  @Test
  void jsonRecords() {
    RecordReader reader = reader(PLAIN);
    FUZZ.bytes(
        utf8(List.of(JSON, JSON_IN_TEXT)), value -> convert(PLAIN, reader, record(null, value)));
  }

  @Test
  void jsonRecordsAsTrees() {
    FUZZ.bytes(
        utf8(List.of(JSON, JSON_IN_TEXT, EVENTS.get(0))),
        value ->
            RecordTree.ofJson(Bytes.concat(new byte[3], value), 3).forEach(RecordTree::opened));
  }

  @Test
  void changeEvents() {
    RecordReader reader = reader(DEBEZIUM);
    byte[] key = "{\"id\":\"a\"}".getBytes(UTF_8);
    FUZZ.bytes(utf8(EVENTS), value -> convert(DEBEZIUM, reader, record(key, value)));
  }

  /** The job and the audit meet a record after different ones, and must agree on it. */
  @Test
  void anEventIsReadTheSameWhateverCameBeforeIt() {
    new Fuzz(2, 500).text(List.of(CREATE), WireFuzzTest::requireSameAfterAnother);
  }

  @ParameterizedTest
  @ValueSource(ints = {62, 63, 64})
  void theLimitOnNestingIsTheSameWhateverCameBefore(int arrays) {
    requireSameAfterAnother(
        "{\"x\":" + "[".repeat(arrays) + "]".repeat(arrays) + "," + CREATE.substring(1));
  }

  @Test
  void aByteOrderMarkInsideAWrapperIsNeverAccepted() {
    requireSameAfterAnother("\uFEFF" + CREATE);
  }

  @ParameterizedTest
  @CsvSource({
    "string, $key, 31",
    "long, $key, 0000000000000001",
    "json, $key.a, 7b2261223a317d",
    "avro, $key.a, 02"
  })
  void keysAndHeaders(String format, String path, String hex) {
    Pipeline pipeline =
        pipeline(
            "format: json\nid: id\nkey_format: "
                + format
                + "\nfields: {id: {type: long, from: "
                + path
                + "}, h: {type: string, from: $header.h}}",
            null);
    RecordReader reader = reader(pipeline);
    new Fuzz(3, 500, BadValueException.class)
        .bytes(
            List.of(HexFormat.of().parseHex(hex)),
            key ->
                convert(
                    pipeline,
                    reader,
                    new RawRecord(
                        0,
                        0,
                        0,
                        ByteBuffer.wrap(key),
                        ByteBuffer.allocate(1),
                        List.of(new RecordHeader("h", key)))));
  }

  @Test
  void framing() {
    TextSearch search = new TextSearch(List.of("web", "a@b.c"), true);
    FUZZ.bytes(
        List.of(Bytes.concat(Framing.confluentHeader(7), CREATE.getBytes(UTF_8))),
        framed -> {
          byte[] value =
              Arrays.copyOfRange(
                  framed, Math.min(framed.length, Framing.CONFLUENT_HEADER), framed.length);
          for (byte[] bytes : List.of(framed, value)) {
            assertThat(Framing.advice(bytes, PLAIN)).matches("|\\. It .*");
            search.isIn(record(null, bytes));
          }
          Framing.schemaId(framed, 0, framed.length);
        });
  }

  @Test
  void aTreeRefusesALongChainAndAHugeBlock() {
    Schema link = AVRO.avroSchema().getField("chain").schema();
    byte[] chain = new byte[100_000];
    Arrays.fill(chain, 0, chain.length - 1, (byte) 2);
    Schema longs = Schema.createArray(Schema.create(Schema.Type.LONG));
    // A hundred million items, said to take no bytes.
    byte[] block = HexFormat.of().parseHex("ff83af5f0000");

    assertThatThrownBy(() -> RecordTree.ofAvro(link, chain, 0))
        .isInstanceOf(BadValueException.class);
    assertThatThrownBy(() -> RecordTree.ofAvro(longs, block, 0))
        .hasMessage("not a record of the schema");
  }

  @Test
  void aTreeMakesNoObjectOfAClassThatTheSchemaNames() {
    Schema schema =
        new Schema.Parser()
            .parse("{\"type\": \"string\", \"java-class\": \"java.math.BigDecimal\"}");

    assertThat(RecordTree.ofAvro(schema, new byte[] {2, '1'}, 0)).isEqualTo(TextNode.valueOf("1"));
  }

  @Test
  void itemsThatTakeNoBytesAreSkippedInLinearTime() throws IOException {
    ByteArrayOutputStream blocks = new ByteArrayOutputStream();
    Encoder encoder = EncoderFactory.get().directBinaryEncoder(blocks, null);
    for (int left = 100_000; left >= 0; left--) {
      encoder.writeLong(left);
    }
    AvroWalker walker =
        new AvroWalker(
            new AvroBinding.Unwanted(Schema.createArray(Schema.create(Schema.Type.NULL))), 0);

    assertTimeoutPreemptively(
        Duration.ofSeconds(3),
        () -> walker.read(blocks.toByteArray(), 0, blocks.size(), new Object[0]));
  }

  private static void requireSameAfterAnother(String payload) {
    RawRecord record = record(null, (WRAPPER + payload + "}").getBytes(UTF_8));
    RecordReader used = reader(DEBEZIUM);
    read(DEBEZIUM, used, record(null, EVENTS.get(0).getBytes(UTF_8)));

    assertThat(outcome(() -> read(DEBEZIUM, used, record)))
        .isEqualTo(outcome(() -> read(DEBEZIUM, reader(DEBEZIUM), record)));
  }

  private static String outcome(Supplier<Object[]> read) {
    try {
      return Arrays.deepToString(
          Stream.of(read.get())
              .map(value -> value instanceof List<?> items ? items.toArray() : value)
              .toArray());
    } catch (BadValueException e) {
      return "malformed";
    }
  }

  private static void convert(Pipeline pipeline, RecordReader reader, RawRecord record) {
    Object[] row = read(pipeline, reader, record);
    List<Conversion> conversions = pipeline.conversions();
    for (int i : Field.ordinals(pipeline.fields(), Field::isOfOrder)) {
      conversions.get(i).applyNullable(row[i]);
    }
  }

  private static Object[] read(Pipeline pipeline, RecordReader reader, RawRecord record) {
    Object[] row = new Object[pipeline.fields().size()];
    reader.read(record, row);
    return row;
  }

  private static RecordReader reader(Pipeline pipeline) {
    return new RecordReader(pipeline, pipeline.fields(), null, PayloadReader.Factory.PLAIN);
  }

  private static RawRecord record(byte[] key, byte[] value) {
    return new RawRecord(0, 0, 0, RawRecord.wrap(key), RawRecord.wrap(value), List.of());
  }

  private static Pipeline pipeline(String yaml, String schema) {
    return PipelineParser.parse(new Pipeline.Source("p", yaml, schema));
  }

  private static List<byte[]> utf8(List<String> texts) {
    return texts.stream().map(text -> text.getBytes(UTF_8)).toList();
  }

  private static byte[] avro() throws IOException {
    Schema schema = AVRO.avroSchema();
    Object datum =
        new GenericDatumReader<>(schema)
            .read(null, DecoderFactory.get().jsonDecoder(schema, AVRO_AS_JSON));
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    new GenericDatumWriter<>(schema)
        .write(datum, EncoderFactory.get().directBinaryEncoder(bytes, null));
    return bytes.toByteArray();
  }
}
