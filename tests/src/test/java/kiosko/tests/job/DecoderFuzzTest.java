package kiosko.tests.job;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.primitives.Bytes;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kiosko.audit.check.SparkValues;
import kiosko.core.Limits;
import kiosko.job.source.decode.Chunk;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.pipeline.PipelineParser;
import kiosko.schemas.registry.SchemaRegistry;
import kiosko.schemas.wire.Framing;
import kiosko.schemas.wire.RawRecord;
import kiosko.simulator.reference.ReferenceDecoder;
import kiosko.tests.fixture.Fuzz;
import kiosko.tests.fixture.Orders;
import kiosko.tests.fixture.TestRegistry;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/**
 * The job's decoder never throws on a damaged record, agrees with the audit's on what it is, and
 * leaves its neighbours in the chunk as they are.
 */
class DecoderFuzzTest {
  private static final Fuzz FUZZ = new Fuzz(1, 400);

  private static final String ORDER =
      """
      fields: {id: long, kind: string, v: int, placed: timestamp, due: "date?", total: "decimal(30,4)", rate: "double?",
        gift: "boolean?", coupon: {type: "string?", from: tags.coupon}, city: {type: "string?", from: body.city}}
      items: {from: lines, fields: {sku: string, price: "decimal(6,2)", weight: "double?"}}
      id: id
      """;
  private static final String CONDITIONS = "version: v\nwhere: kind < 'p'\ndeleted: v < 0\n";
  private static final String JSON_ORDER =
      """
      {'id':7,'kind':'order','v':2,'placed':'2026-03-02T09:15:00.5-05:00','due':'2026-03-05','total':1.25e3,\
      'rate':0.5,'gift':true,'tags':{'coupon':'é','x':[1,{'y':null}]},'body':'{\\'city\\':\\'Lima\\'}',\
      'lines':[{'sku':'A','price':'0.09'},{'price':2.58,'sku':'B','weight':1e-2}]}""";
  private static final Schema SALE =
      schema(
          """
          {'type': 'record', 'name': 'Sale', 'fields': [
            {'name': 'id', 'type': 'long'},
            {'name': 'kind', 'type': {'type': 'enum', 'name': 'Kind', 'symbols': ['order', 'quote']}},
            {'name': 'v', 'type': 'int'},
            {'name': 'placed', 'type': {'type': 'long', 'logicalType': 'timestamp-millis'}},
            {'name': 'due', 'type': ['null', {'type': 'int', 'logicalType': 'date'}]},
            {'name': 'total', 'type': {'type': 'fixed', 'name': 'Total', 'size': 4, 'logicalType': 'decimal', 'precision': 9, 'scale': 2}},
            {'name': 'rate', 'type': ['null', 'double', 'float', 'string']},
            {'name': 'gift', 'type': 'boolean'},
            {'name': 'tags', 'type': {'type': 'map', 'values': 'string'}},
            {'name': 'body', 'type': 'string'},
            {'name': 'lines', 'type': {'type': 'array', 'items': {'type': 'record', 'name': 'Line', 'fields': [
              {'name': 'sku', 'type': 'string'},
              {'name': 'price', 'type': {'type': 'bytes', 'logicalType': 'decimal', 'precision': 6, 'scale': 2}},
              {'name': 'weight', 'type': 'float'}]}}},
            {'name': 'unread', 'type': {'type': 'map', 'values': {'type': 'array', 'items': ['bytes', 'double', 'boolean']}}},
            {'name': 'chain', 'type': {'type': 'record', 'name': 'Link', 'fields': [{'name': 'next', 'type': ['null', 'Link']}]}}]}""");

  private static final String ENVELOPE =
      """
      envelope: debezium
      fields: {id: long, total: "decimal(10,2)", tip: "decimal(4,2)?", placed: timestamp, lsn: {type: long, from: $source.lsn}}
      id: id
      """;
  private static final Schema EVENT =
      schema(
          """
          {'type': 'record', 'name': 'Envelope', 'fields': [
            {'name': 'before', 'type': ['null', {'type': 'record', 'name': 'Value', 'fields': [
              {'name': 'id', 'type': 'long'},
              {'name': 'total', 'type': {'type': 'bytes', 'logicalType': 'decimal', 'precision': 10, 'scale': 2}},
              {'name': 'tip', 'type': {'type': 'record', 'name': 'VariableScaleDecimal', 'fields': [{'name': 'scale', 'type': 'int'}, {'name': 'value', 'type': 'bytes'}]}},
              {'name': 'placed', 'type': {'type': 'long', 'connect.name': 'io.debezium.time.MicroTimestamp'}}]}]},
            {'name': 'after', 'type': ['null', 'Value']},
            {'name': 'source', 'type': {'type': 'record', 'name': 'Source', 'fields': [{'name': 'lsn', 'type': 'long'}]}},
            {'name': 'op', 'type': 'string'}]}""");
  private static final Schema KEY =
      schema("{'type': 'record', 'name': 'Key', 'fields': [{'name': 'id', 'type': 'long'}]}");

  @AutoClose private final TestRegistry registry = new TestRegistry();

  @Test
  void jsonWithItems() {
    for (String more : List.of("", CONDITIONS)) {
      fuzz(pipeline("format: json\n" + ORDER + more), RawRecord::ofValue, json(JSON_ORDER));
    }
  }

  @Test
  void plainAvroWithItems() {
    for (String more : List.of("", CONDITIONS)) {
      fuzz(ofSales(more), RawRecord::ofValue, sale());
    }
  }

  /** The header stays whole, since an unknown id makes the decoder wait for the registry. */
  @Test
  void avroBehindARegistrysHeader() {
    byte[] header = headerOf(SALE);

    fuzz(
        pipeline(confluent() + ORDER + CONDITIONS),
        value -> RawRecord.ofValue(Bytes.concat(header, value)),
        sale());
  }

  @Test
  void anEnvelopeInJson() {
    String types =
        "[{'field':'total','name':'org.apache.kafka.connect.data.Decimal','parameters':{'scale':'2'}},{'field':'placed','name':'io.debezium.time.MicroTimestamp'}]";
    String schema =
        "{'fields':[{'field':'before','fields':T},{'field':'after','fields':T}]}"
            .replace(":T", ":" + types);
    String row =
        "{'id':7,'total':'/gSU','tip':{'scale':1,'value':'Dw=='},'placed':1772442900048491}";
    String event = "{'before':%s,'after':%s,'source':{'lsn':5},'op':'%s'}";

    fuzz(
        pipeline("format: json\n" + ENVELOPE),
        value -> record(json("{'id':7}"), value),
        json("{'schema':" + schema + ",'payload':" + event.formatted(null, row, "c") + "}"),
        json("{'payload':" + event.formatted(row, null, "d") + ",'schema':" + schema + "}"),
        json(event.formatted(null, null, "d")));
  }

  @Test
  void anEnvelopeInAvro() {
    Schema value = EVENT.getField("after").schema().getTypes().get(1);
    Object tip = Orders.record(value.getField("tip").schema(), 1, bytes(15));
    Object row = Orders.record(value, 7L, bytes(4, 2), tip, 1772442900048491L);
    Object source = Orders.record(EVENT.getField("source").schema(), 5L);
    byte[] key = Bytes.concat(headerOf(KEY), Orders.avro(KEY, 7L));
    byte[] header = headerOf(EVENT);

    fuzz(
        pipeline(confluent() + ENVELOPE),
        event -> record(key, Bytes.concat(header, event)),
        Orders.avro(EVENT, row, row, source, "u"),
        Orders.avro(EVENT, row, null, source, "d"),
        Orders.avro(EVENT, null, null, source, "d"));
  }

  @Test
  void keysInEachFormat() {
    Function<byte[], RawRecord> withKey = key -> record(key, json("{'n':1}"));

    fuzz(keyedBy("string", "$key"), withKey, json("7"));
    fuzz(keyedBy("long", "$key"), withKey, new byte[Long.BYTES]);
    fuzz(keyedBy("json", "$key.id"), withKey, json("{'id':7,'x':[1.5]}"));
    fuzz(keyedBy("avro", "$key.id"), withKey, Orders.avro(KEY, 7L));
  }

  @Test
  void aHeader() {
    fuzz(
        pipeline(
            "format: json\nfields: {id: long, sent: {type: timestamp, from: $header.h}}\nid: id\n"),
        header ->
            new RawRecord(
                0,
                0,
                0,
                null,
                RawRecord.wrap(json("{'id':1}")),
                List.of(new RecordHeader("h", header))),
        json("2026-03-02T09:15:00Z"));
  }

  @Test
  void nestingAsDeepAsARecordHasRoomForIsMalformed() {
    int depth = Limits.MAX_RECORD_BYTES / 4;
    byte[] sale = sale();
    // A sale ends with the null branch of its chain; 2 is the branch of one more link.
    byte[] chain = Arrays.copyOf(sale, sale.length + depth);
    Arrays.fill(chain, sale.length - 1, chain.length - 1, (byte) 2);
    String arrays = "[".repeat(depth) + "]".repeat(depth);
    Pipeline json = pipeline("format: json\n" + ORDER);

    assertThat(problem(ofSales(""), chain)).contains("deeper");
    assertThat(problem(json, json(JSON_ORDER.replace("null", arrays)))).isNotNull();
    assertThat(problem(json, json(JSON_ORDER.replace("\\'Lima\\'", arrays)))).isNotNull();
  }

  private static void fuzz(
      Pipeline pipeline, Function<byte[], RawRecord> toRecord, byte[]... samples) {
    SchemaRegistry schemas = SchemaRegistry.of(pipeline, "t", Map.of()).orElse(null);
    Chunk job = new Chunk(pipeline, schemas);
    ReferenceDecoder audit = new ReferenceDecoder(pipeline, schemas, new SparkValues());
    for (byte[] sample : samples) {
      assertThat(audit.require(toRecord.apply(sample)).filtered()).isFalse();
    }
    RawRecord neighbour = toRecord.apply(samples[0]);
    Object ofNeighbour = outcome(audit.decode(neighbour));

    FUZZ.bytes(
        List.of(samples),
        input -> {
          RawRecord damaged = toRecord.apply(input);
          job.decode(List.of(neighbour, damaged, neighbour));
          // A record of many items fills the chunk, which then leaves the third for the next.
          assertThat(IntStream.range(0, job.size()).mapToObj(i -> outcome(job, i, pipeline)))
              .containsExactlyElementsOf(
                  List.of(ofNeighbour, outcome(audit.decode(damaged)), ofNeighbour)
                      .subList(0, Math.max(2, job.size())));
        });
  }

  private static Object outcome(Chunk chunk, int record, Pipeline pipeline) {
    if (!chunk.isOrder(record)) {
      return chunk.problem(record) == null ? "filtered" : "malformed";
    }
    return IntStream.range(chunk.firstRow(record), chunk.firstRow(record + 1))
        .mapToObj(
            row ->
                IntStream.range(0, pipeline.fields().size())
                    .mapToObj(i -> chunk.columns().column(i).get(row))
                    .toList())
        .toList();
  }

  private static Object outcome(ReferenceDecoder.Decoded decoded) {
    if (decoded == null) {
      return "malformed";
    }
    return decoded.filtered()
        ? "filtered"
        : decoded.rows().stream().map(row -> Stream.of(row).toList()).toList();
  }

  private static String problem(Pipeline pipeline, byte[] value) {
    Chunk chunk = new Chunk(pipeline, null);
    chunk.decode(List.of(RawRecord.ofValue(value)));
    return chunk.problem(0);
  }

  private static byte[] sale() {
    Schema line = SALE.getField("lines").schema().getElementType();
    Schema link = SALE.getField("chain").schema();
    return Orders.avro(
        SALE,
        7L,
        new GenericData.EnumSymbol(SALE.getField("kind").schema(), "order"),
        2,
        1772442900048L,
        20_517,
        new GenericData.Fixed(SALE.getField("total").schema(), new byte[] {0, 0, 4, 2}),
        0.5,
        true,
        Map.of("coupon", "é"),
        "{\"city\":\"Lima\"}",
        List.of(
            Orders.record(line, "A", bytes(9), 1.5f), Orders.record(line, "B", bytes(1, 2), 0f)),
        Map.of("a", List.of(bytes(1), 2.5, true)),
        Orders.record(link, Orders.record(link)));
  }

  private static Pipeline ofSales(String more) {
    return PipelineParser.parse(
        new Pipeline.Source("p", "schema: s\n" + ORDER + more, SALE.toString()));
  }

  private static Pipeline keyedBy(String format, String path) {
    return pipeline(
        "format: json\nkey_format: %s\nfields: {id: {type: long, from: %s}, n: int}\nid: id\n"
            .formatted(format, path));
  }

  private static Pipeline pipeline(String yaml) {
    return PipelineParser.parse(new Pipeline.Source("p", yaml, null));
  }

  private String confluent() {
    return "format: confluent\nregistry: " + registry.url() + "\n";
  }

  private byte[] headerOf(Schema schema) {
    return Framing.confluentHeader(registry.register(schema.toString()));
  }

  private static RawRecord record(byte[] key, byte[] value) {
    return new RawRecord(0, 0, 0, RawRecord.wrap(key), RawRecord.wrap(value), List.of());
  }

  private static Schema schema(String quoted) {
    return new Schema.Parser().parse(quoted.replace('\'', '"'));
  }

  private static byte[] json(String quoted) {
    return quoted.replace('\'', '"').getBytes(UTF_8);
  }

  private static ByteBuffer bytes(int... values) {
    return ByteBuffer.wrap(Bytes.toArray(IntStream.of(values).boxed().toList()));
  }
}
