package kiosko.tests.job;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import kiosko.audit.check.SparkValues;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.pipeline.PipelineFile;
import kiosko.schemas.pipeline.PipelineParser;
import kiosko.schemas.wire.RawRecord;
import kiosko.simulator.reference.ReferenceDecoder;
import kiosko.simulator.reference.ValueForm;
import kiosko.tests.fixture.Orders;
import net.jqwik.api.Assume;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.LongRange;
import net.jqwik.api.constraints.StringLength;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;

/**
 * The job's decoder against Avro's own encoder, and against the audit's decoder on any bytes at
 * all.
 */
class DecoderPropertyTest {
  private static final Schema NESTED =
      new Schema.Parser()
          .parse(
              """
      {"type": "record", "name": "Sale", "fields": [
        {"name": "n", "type": "long"},
        {"name": "tags", "type": {"type": "map", "values": {"type": "array", "items": "string"}}},
        {"name": "store", "type": ["null", {"type": "record", "name": "Store", "fields": [
          {"name": "id", "type": "string"}, {"name": "open", "type": "boolean"}]}]},
        {"name": "price", "type": {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}},
        {"name": "day", "type": {"type": "int", "logicalType": "date"}},
        {"name": "kind", "type": {"type": "enum", "name": "Kind", "symbols": ["SALE", "REFUND"]}}]}
      """);
  private static final String FIELDS =
      """
      fields: {n: long, store_id: {type: "string?", from: store.id}, price: decimal, day: date, kind: string}
      id: n
      """;
  private static final Pipeline KIOSKO = PipelineFile.builtIn().pipeline();
  private static final Pipeline AVRO =
      PipelineParser.parse(new Pipeline.Source("p", "schema: s\n" + FIELDS, NESTED.toString()));
  private static final Pipeline JSON =
      PipelineParser.parse(new Pipeline.Source("p", "format: json\n" + FIELDS, null));

  @Property(seed = "1", tries = 500)
  void whatAvroWritesIsReadBack(
      @ForAll @StringLength(min = 1, max = 30) String id,
      @ForAll int quantity,
      @ForAll @LongRange(min = -99_999_999_999L, max = 99_999_999_999L) long cents,
      @ForAll @LongRange(min = 0, max = 4_000_000_000_000L) long millis) {
    Assume.that(UTF_8.newEncoder().canEncode(id));

    InternalRow row =
        new GenericInternalRow(
            decoded(
                KIOSKO,
                Orders.order(id, "S01", quantity, cents / 100.0, Instant.ofEpochMilli(millis))));

    assertThat(row.getString(0)).isEqualTo(id);
    assertThat(row.getInt(4)).isEqualTo(quantity);
    assertThat(row.getDecimal(5, 18, 6).toJavaBigDecimal())
        .isEqualByComparingTo(BigDecimal.valueOf(cents, 2));
    assertThat(row.getLong(6)).isEqualTo(millis * 1000);
  }

  @Property(seed = "2", tries = 200)
  void aRecordCutShortOrWithBytesLeftOverIsMalformed(@ForAll @IntRange(max = 60) int length) {
    byte[] whole = Orders.order("order-1");

    assertThat(decoded(KIOSKO, Arrays.copyOf(whole, length)) == null)
        .isEqualTo(length != whole.length);
  }

  @Property(seed = "3", tries = 30)
  void bothDecodersAgreeOnDamagedRecordsAndNeitherThrows(@ForAll long seed) {
    byte[] nested =
        Orders.avro(
            NESTED,
            0L,
            Map.of("a", List.of("b", "c")),
            Orders.record(NESTED.getField("store").schema().getTypes().get(1), "Sé", true),
            ByteBuffer.wrap(new byte[] {4, 2}),
            20_000,
            new GenericData.EnumSymbol(NESTED.getField("kind").schema(), "SALE"));
    byte[] json =
        "{\"n\":1,\"x\":[1.5,{\"y\":\"é\"}],\"Store\":{\"id\":7},\"price\":\"10.26\",\"day\":\"2024-10-04\",\"kind\":true}"
            .getBytes(UTF_8);
    Random random = new Random(seed);
    List.of(
            Map.entry(KIOSKO, Orders.order("order-1")),
            Map.entry(AVRO, nested),
            Map.entry(JSON, json))
        .forEach(
            sample -> {
              JobDecoder job = new JobDecoder(sample.getKey(), null);
              ReferenceDecoder audit =
                  new ReferenceDecoder(sample.getKey(), null, new SparkValues());
              ReferenceDecoder plain = new ReferenceDecoder(sample.getKey(), null, ValueForm.JAVA);
              assertThat(audit.order(RawRecord.ofValue(sample.getValue()))).isNotNull();
              for (int i = 0; i < 1000; i++) {
                byte[] damaged = damage(sample.getValue(), random);
                assertThat(job.decode(damaged))
                    .as(() -> HexFormat.of().formatHex(damaged))
                    .isEqualTo(audit.order(RawRecord.ofValue(damaged)))
                    .isEqualTo(
                        inSparkForm(sample.getKey(), plain.order(RawRecord.ofValue(damaged))));
              }
            });
  }

  private static Object[] inSparkForm(Pipeline pipeline, Object[] order) {
    return order == null
        ? null
        : IntStream.range(0, order.length)
            .mapToObj(i -> new SparkValues().of(pipeline.fields().get(i).type(), order[i]))
            .toArray();
  }

  static byte[] damage(byte[] whole, Random random) {
    byte[] bytes =
        random.nextInt(8) == 0
            ? Arrays.copyOf(whole, 1 + random.nextInt(whole.length + 4))
            : whole.clone();
    for (int changes = 1 + random.nextInt(3); changes > 0; changes--) {
      int at = random.nextInt(bytes.length);
      switch (random.nextInt(4)) {
        case 0 -> bytes[at] = (byte) random.nextInt();
        case 1 -> bytes[at] = bytes[random.nextInt(bytes.length)];
        case 2 ->
            Arrays.fill(
                bytes,
                at,
                Math.min(bytes.length, at + random.nextInt(11)),
                (byte) (random.nextBoolean() ? 0xFF : 0));
        default -> bytes[at] = (byte) (bytes[at] ^ (1 << random.nextInt(8)));
      }
    }
    return bytes;
  }

  private static Object[] decoded(Pipeline pipeline, byte[] value) {
    return new JobDecoder(pipeline, null).decode(value);
  }
}
