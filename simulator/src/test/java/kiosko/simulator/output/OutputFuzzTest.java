package kiosko.simulator.output;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.primitives.Bytes;
import com.sun.net.httpserver.HttpServer;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import kiosko.core.failure.RefusedException;
import kiosko.core.kafka.KafkaConnection;
import kiosko.schemas.pipeline.Pipeline.WireFormat;
import kiosko.schemas.pipeline.PipelineFile;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.Conversion;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;
import kiosko.schemas.wire.Framing;
import kiosko.tests.fixture.Fuzz;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.apache.avro.io.Encoder;
import org.apache.avro.io.EncoderFactory;
import org.junit.jupiter.api.Test;

class OutputFuzzTest {
  private static final List<Field> FIELDS =
      Stream.of(
              "id string",
              "n int",
              "price decimal(10,2)",
              "ratio double",
              "at timestamp",
              "on date")
          .map(field -> field.split(" ", 2))
          .map(parts -> Field.optional(parts[0], ValueType.parse(parts[1]).orElseThrow()))
          .toList();
  private static final List<String> EXPECTED =
      List.of("a", "3", "1.10", "0.5", "2026-03-02T12:00:00Z", "2026-03-02");
  private static final Schema ROW =
      SchemaBuilder.record("Row")
          .fields()
          .optionalString("id")
          .requiredBytes("own")
          .requiredLong("n")
          .requiredDouble("price")
          .requiredFloat("ratio")
          .requiredLong("at")
          .requiredString("on")
          .endRecord();

  @Test
  void aDamagedPlaceIsReadOrRefused() {
    new Fuzz(1, 2000, RefusedException.class)
        .text(
            List.of(
                "topic:enriched",
                "delta:~/out",
                "parquet:out/../rows",
                "jdbc:postgresql://user:secret@db/shop?password=secret"),
            text -> {
              OutputSpec.Place place = OutputSpec.Place.parse(text);
              String table = place.kind() == OutputSpec.Kind.JDBC ? "orders" : null;
              assertThat(spec(place, table, null, null, null).toString()).isNotEmpty();
            });
  }

  @Test
  void aDamagedTableNameIsReadOrRefused() {
    OutputSpec.Place database = OutputSpec.Place.parse("jdbc:none");
    new Fuzz(2, 2000, RefusedException.class)
        .text(
            List.of("orders", "shop.\"Orders\"", "a.`b c`.d"),
            table -> spec(database, table, null, null, null));
  }

  @Test
  void aDamagedJsonRecordIsComparedOrRefused() {
    fuzzRecords(
        WireFormat.JSON,
        null,
        null,
        Stream.of(
                "{'id':'a','n':3,'price':1.10,'ratio':0.5,'at':1772452800.5,'on':20514,'x':[1.5]}",
                "{'id':7,'n':'3','price':'1.1','ratio':null,'at':'2026-03-02 12:00','on':true}",
                "{'id':1e9999999,'n':1e9999999,'price':1e-9999999,'at':1e999999999,'on':1e-999999999}")
            .map(json -> json.replace('\'', '"').getBytes(UTF_8))
            .toList());
  }

  @Test
  void aDamagedAvroRecordIsComparedOrRefused() throws IOException {
    fuzzRecords(WireFormat.AVRO, ROW, null, List.of(avroRow()));
  }

  @Test
  void aDamagedRecordBehindARegistrysHeaderIsComparedOrRefused() throws IOException {
    HttpServer registry =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    // Every id has a schema, since an unknown one is waited for.
    registry.createContext(
        "/",
        exchange -> {
          boolean isJson = exchange.getRequestURI().getPath().endsWith("/2");
          ObjectNode reply = JsonNodeFactory.instance.objectNode();
          reply.put("schemaType", isJson ? "JSON" : "AVRO");
          reply.put("schema", isJson ? "{}" : ROW.toString());
          try (exchange) {
            exchange.getResponseHeaders().add("Connection", "close");
            exchange.sendResponseHeaders(200, 0);
            exchange.getResponseBody().write(reply.toString().getBytes(UTF_8));
          }
        });
    registry.start();
    try {
      fuzzRecords(
          WireFormat.CONFLUENT,
          null,
          URI.create("http://127.0.0.1:" + registry.getAddress().getPort()),
          List.of(
              Bytes.concat(Framing.confluentHeader(1), avroRow()),
              Bytes.concat(Framing.confluentHeader(2), "{\"id\":\"a\",\"n\":3}".getBytes(UTF_8))));
    } finally {
      registry.stop(0);
    }
  }

  @Test
  void aDamagedEntryOfADeltaLogIsCountedOrLeftForLater() throws IOException {
    byte[] entry =
        """
        {"commitInfo":{"timestamp":1.5}}
        {"add":{"path":"a","dataChange":true,"stats":"{\\"numRecords\\":12}"}}
        {"add":{"path":"b","dataChange":true}}
        {"add":{"path":"c","dataChange":false}}
        """
            .getBytes(UTF_8);

    assertThat(DeltaOutput.rowsAddedBy(entry)).isEqualTo(13);
    new Fuzz(4, 3000, IOException.class)
        .bytes(List.of(entry), bytes -> assertThat(DeltaOutput.rowsAddedBy(bytes)).isNotNegative());
  }

  private static byte[] avroRow() throws IOException {
    ByteArrayOutputStream record = new ByteArrayOutputStream();
    Encoder out = EncoderFactory.get().directBinaryEncoder(record, null);
    out.writeIndex(1);
    out.writeString("a");
    out.writeBytes(new byte[3]);
    out.writeLong(3);
    out.writeDouble(1.1);
    out.writeFloat(0.5f);
    out.writeLong(1772452800000L);
    out.writeString("2026-03-02");
    return record.toByteArray();
  }

  /** Does with each record what the audit does. */
  private static void fuzzRecords(
      WireFormat format, Schema schema, URI registry, List<byte[]> records) {
    RecordFields fields =
        new RecordFields(
            spec(OutputSpec.Place.parse("topic:out"), null, format, schema, registry),
            PipelineFile.builtIn().pipeline(),
            FIELDS.subList(0, 1),
            KafkaConnection.to("never-connected.invalid:1"));
    Function<byte[], Object[]> reader = fields.reader(FIELDS);
    List<OutputValue> values =
        FIELDS.stream().map(field -> new OutputValue(field, ZoneOffset.UTC)).toList();
    new Fuzz(3, 1500, BadValueException.class)
        .bytes(
            records,
            record -> {
              assertThat(fields.namesIn(record)).isNotNull();
              Object[] stored = reader.apply(record);
              for (int i = 0; i < stored.length; i++) {
                Object expected =
                    new Conversion(FIELDS.get(i), ZoneOffset.UTC).apply(EXPECTED.get(i));
                if (!values.get(i).matches(expected, stored[i])) {
                  assertThat(OutputValue.show(stored[i])).hasSizeLessThan(10_000);
                }
                printIfItFits(values.get(i), stored[i]);
              }
            });
  }

  private static void printIfItFits(OutputValue value, Object stored) {
    try {
      assertThat(value.print(stored)).isNotNull();
    } catch (BadValueException e) {
      assertThat(e.detail()).isNotEmpty();
    }
  }

  private static OutputSpec spec(
      OutputSpec.Place place, String table, WireFormat format, Schema schema, URI registry) {
    return new OutputSpec(
        place.kind(), place.target(), table, format, schema, registry, List.of(), null, Set.of());
  }
}
