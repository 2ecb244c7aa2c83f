package kiosko.tests.pipeline;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Streams;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.zip.GZIPOutputStream;
import kiosko.schemas.outcome.Counts;
import kiosko.tests.fixture.Cli;
import kiosko.tests.fixture.Orders;
import kiosko.tests.fixture.Shop;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Values as other programs write them, from the topic to the table, checked by the audit. */
class ValuesTest {
  @AutoClose private final Shop shop = new Shop(1);

  @Test
  void timesAreReadFromNumbersAndZoneNamesOrRejectedWithAdvice() {
    shop.usePipeline(
        """
        format: json
        timezone: Asia/Shanghai
        fields:
          id: long
          paid: {type: timestamp, format: epoch_seconds}
          logged: {type: "timestamp?", format: "EEE MMM dd HH:mm:ss z yyyy"}
          due: {type: "date?", format: excel_serial}
          till: {type: "timestamp?", timezone: America/Lima}
        id: id
        report: {time: paid}
        """);
    shop.sendJson(
        "{\"id\":1,\"paid\":1767268800,\"logged\":\"Wed Jul 01 09:00:00 CST 2026\",\"due\":46023,\"till\":\"2026-01-01 07:00\"}",
        "{\"id\":2,\"paid\":1767268800,\"logged\":\"Wed Jul 01 09:00:00 IST 2026\"}",
        "{\"id\":3,\"paid\":1767268800000}",
        "{\"id\":4,\"paid\":20454}",
        "{\"id\":5,\"paid\":\"1767268800.5\",\"till\":\"0001-01-01T00:00:00+08:00\"}");
    shop.enrich();

    assertThat(shop.enrichedRows("id", "paid", "logged", "due", "till"))
        .containsExactly(
            "1|2026-01-01T12:00:00Z|2026-07-01T01:00:00Z|2026-01-01|2026-01-01T12:00:00Z",
            "5|2026-01-01T12:00:00.500Z|null|null|0000-12-31T16:00:00Z");
    assertThat(shop.rejectedRows("detail"))
        .satisfiesExactly(
            name -> assertThat(name).contains("IST may be", "+05:30", "timezone"),
            millis -> assertThat(millis).contains("format: epoch_millis"),
            days -> assertThat(days).contains("January 1970", "format: epoch_days"));
    shop.assertVerified(new Counts(2, 3, 0, 0, 0));
  }

  @Test
  void aDateAtMidnightUtcJoinsThatDaysRate() {
    shop.write("rates.csv", "day,rate\n2026-05-09,3\n2026-05-10,4\n");
    shop.usePipeline(
        """
        format: json
        timezone: America/Lima
        fields: {id: long, day: date}
        id: id
        dimensions: [{path: rates.csv, join: {day: day}, columns: {rate: int}}]
        """);
    shop.sendJson(
        "{\"id\":1,\"day\":\"2026-05-10T00:00:00.000Z\"}",
        "{\"id\":2,\"day\":\"2026-05-10T01:00:00Z\"}");
    shop.enrich();

    assertThat(shop.enrichedRows("day", "rate")).containsExactly("2026-05-10|4", "2026-05-09|3");
    shop.assertVerified(new Counts(2, 0, 0, 0, 0));
  }

  @Test
  void aPriceListsDaysMayBeThoseOfAnotherZone() {
    shop.write("prices.csv", "sku,day,price\nA,2026-05-09,3\nA,2026-05-10,4\n");
    shop.usePipeline(
        """
        format: json
        fields: {id: long, sku: string, at: timestamp}
        id: id
        dimensions:
          - path: prices.csv
            join: {sku: sku}
            valid: {at: at, from: day, to: day, to_inclusive: true, timezone: Asia/Tokyo}
        """);
    shop.sendJson(
        "{\"id\":1,\"sku\":\"A\",\"at\":\"2026-05-09T14:59:59Z\"}",
        "{\"id\":2,\"sku\":\"A\",\"at\":\"2026-05-09T15:00:00Z\"}");
    shop.enrich();

    assertThat(shop.enrichedRows("price")).containsExactly("3", "4");
  }

  @Test
  void anExactNameWinsAndAMemberFillsOnlyTheFieldThatNamesIt() {
    shop.usePipeline(
        """
        format: json
        fields: {id: long, quantity: {type: "int?", from: q}, quote: {type: "int?", from: Q}}
        id: id
        """);
    shop.sendJson(
        "{\"id\":1,\"Q\":5,\"q\":2}",
        "{\"id\":2,\"q\":2}",
        "{\"ID\":[],\"id\":3}",
        "{\"ID\":4,\"Id\":5}");
    shop.enrich();
    shop.edit("pipeline.yaml", yaml -> yaml.replace("from: Q", "from: other"));
    shop.sendJson("{\"id\":6,\"q\":2,\"Q\":5}", "{\"Q\":5,\"q\":2,\"id\":7}", "{\"id\":8,\"Q\":5}");
    shop.enrich();

    assertThat(shop.enrichedRows("id", "quantity", "quote"))
        .containsExactly("1|2|5", "2|2|null", "3|null|null", "6|2|null", "7|2|null", "8|5|null");
    assertThat(shop.rejectedRows("detail")).singleElement().asString().contains("twice");
    assertThat(shop.notices).anyMatch(notice -> notice.contains("now reads quote in another way"));
    shop.assertVerified(new Counts(6, 1, 0, 0, 0));
  }

  @Test
  void anEmptyStringIsNullAndADoublesRoundingErrorIsDropped() {
    shop.usePipeline(
        """
        format: json
        fields: {id: long, total: "decimal(10,2)", tip: "decimal?", paid: "timestamp?", note: "string?"}
        id: id
        """);
    shop.sendJson(
        "{\"id\":1,\"total\":3.3000000000000003,\"tip\":\"\",\"paid\":\"\",\"note\":\"\"}",
        "{\"id\":2,\"total\":3.305}",
        "{\"id\":3,\"total\":\"\"}");
    shop.enrich();

    assertThat(shop.enrichedRows("total", "tip", "paid", "note"))
        .containsExactly("3.30|null|null|");
    shop.assertVerified(new Counts(1, 2, 0, 0, 0));
  }

  @Test
  void anIdThatIsMissingOrInvalidUnicodeIsMalformedAndNeverADuplicate() {
    shop.usePipeline("format: json\nfields: {id: 'string?'}\nid: id\n");
    shop.sendJson(
        "{\"id\":\"\\ud800\"}",
        "{\"id\":\"\\ud801\"}",
        "{\"id\":\"?\"}",
        "{}",
        "{\"id\":null}",
        "{\"id\":\"\"}");
    // A question mark in two bytes, which UTF-8 forbids.
    shop.send(HexFormat.of().parseHex("7b226964223a22c0bf227d"));
    shop.enrich();

    assertThat(shop.enrichedRows("id")).containsExactly("?");
    assertThat(shop.rejectedRows("detail").get(0)).contains("\\ud800", "surrogate");
    shop.assertVerified(new Counts(1, 6, 0, 0, 0));
  }

  @Test
  void bothSidesOfAJoinAreTrimmedAlike() {
    shop.write("stores.csv", "store,city\nN1\u00A0,Lima\n");
    shop.usePipeline(
        "format: json\nfields: {id: long, store: string}\nid: id\ndimensions: [{path: stores.csv, join: {store: store}}]\n");
    shop.sendJson("{\"id\":1,\"store\":\"N1\\u00a0\"}", "{\"id\":2,\"store\":\"\\u3000N1 \"}");
    shop.enrich();

    assertThat(shop.enrichedRows("city")).containsExactly("Lima", "Lima");
    shop.assertVerified(new Counts(2, 0, 0, 0, 0));
  }

  @Test
  void anAvroMapsEntryAndAUuidOnFixedAreReadAndReplayed() {
    String avsc =
        """
        {"type": "record", "name": "Sale", "fields": [
          {"name": "id", "type": {"type": "fixed", "name": "Id", "size": 16, "logicalType": "uuid"}},
          {"name": "tags", "type": {"type": "map", "values": "string"}}]}""";
    Schema schema = new Schema.Parser().parse(avsc);
    shop.write("sale.avsc", avsc);
    shop.usePipeline(
        "schema: sale.avsc\nfields: {id: string, via: {type: 'string?', from: tags.via}}\nid: id\n");
    shop.replay(
        shop.write("sales.csv", "id,tags_via\n0a000000-0000-4000-8000-00000000000b,till\n"));
    for (Map<String, String> tags :
        List.of(Map.of("VIA", "no", "via", "app", "x", "y"), Map.of("x", "y"))) {
      byte[] id = new byte[16];
      Arrays.fill(id, (byte) (0x11 * tags.size()));
      shop.send(
          Orders.avro(schema, new GenericData.Fixed(schema.getField("id").schema(), id), tags));
    }
    shop.enrich();

    assertThat(shop.enrichedRows("id", "via"))
        .containsExactly(
            "0a000000-0000-4000-8000-00000000000b|till",
            "33333333-3333-3333-3333-333333333333|app",
            "11111111-1111-1111-1111-111111111111|null");
    shop.assertVerified(new Counts(3, 0, 0, 0, 0));
  }

  @Test
  void aDerivedColumnThatGivesOrCastsNanMakesItsOrderMalformed() {
    shop.usePipeline(
        """
        format: json
        fields: {id: long, a: double, b: double}
        id: id
        columns:
          root: sqrt(a)
          cents: cast(sqrt(b) as decimal(10,2))
          guarded: nanvl(sqrt(-a), 0)
        """);
    shop.sendJson(
        "{\"id\":1,\"a\":4,\"b\":9}", "{\"id\":2,\"a\":-4,\"b\":9}", "{\"id\":3,\"a\":4,\"b\":-9}");
    shop.enrich();

    assertThat(shop.enrichedRows("root", "cents", "guarded")).containsExactly("2.0|3.00|0.0");
    assertThat(shop.rejectedRows("detail"))
        .satisfiesExactly(
            root -> assertThat(root).startsWith("root cannot be computed").contains("NaN"),
            cents -> assertThat(cents).startsWith("cents cannot be computed"));
    shop.assertVerified(new Counts(1, 2, 0, 0, 0));
  }

  @Test
  void decimalsPastSparksDigitsAreExactAndRoundedOnlyWhereThatIsAsked() {
    // qty * price * rate is 55.37965632, and a * b is 1.2347899.
    Map<String, String> expected = new LinkedHashMap<>();
    expected.put("qty * price * rate", "55.379656320000");
    expected.put("a * b", "1.234789900000000000");
    expected.put("round(a * b, 8)", "1.23478990");
    expected.put("floor(a * b, 6)", "1.234789");
    expected.put("floor(-a * b)", "-2");
    expected.put("cast(a * b as int)", "1");
    expected.put("cast(a * b as double)", "1.2347899");
    expected.put("cast(a * b as decimal(38,12))", "1.234789900000");
    expected.put("cast(cast(qty * price * rate as decimal(12,2)) * 100 as decimal(12,0))", "5538");
    expected.put("round(round(a * b, 6) * 1000000, 2)", "1234790.00");
    expected.put("round(a * b / 0.001, 5)", "1234.78990");
    expected.put("round(coalesce(a * b - 1.22979, 0), 2)", "0.00");
    expected.put("a * b < 1.23479", "true");
    expected.put("round(price / rate * qty, 2)", "64.94");
    expected.put("(price - rate) / price * 100 > 95", "true");
    List<String> names = IntStream.range(0, expected.size()).mapToObj(i -> "c" + i).toList();
    shop.usePipeline(
        """
        format: json
        fields: {id: long, qty: int, price: decimal, rate: decimal, a: "decimal(38,18)", b: "decimal(38,18)"}
        id: id
        columns:
          local: price / rate * qty
        """
            + Streams.zip(
                    names.stream(),
                    expected.keySet().stream(),
                    (name, sql) -> "  " + name + ": " + sql + "\n")
                .collect(joining()));
    String order =
        "{\"id\":%d,\"qty\":3,\"price\":19.99,\"rate\":0.923456,\"a\":12.347899,\"b\":%s}";
    shop.sendJson(order.formatted(1, "0.1"), order.formatted(2, "0.000000000000001"));
    shop.enrich();

    assertThat(shop.enrichedRows(names.toArray(String[]::new)))
        .containsExactly(String.join("|", expected.values()));
    assertThat(shop.rejectedRows("detail"))
        .singleElement()
        .asString()
        .contains("c1", "more places than decimal(38,18)");
    shop.assertVerified(new Counts(1, 1, 0, 0, 0));
  }

  @Test
  void aRevenueThatOverflowsItsDecimalOrALongIsMalformed() {
    shop.usePipeline(
        """
        format: json
        fields: {id: long, qty: "int?", price: decimal}
        id: id
        columns:
          revenue: cast(qty * price as decimal(18,6))
        """);
    shop.sendJson(
        "{\"id\":1,\"qty\":-3,\"price\":333333333333.333333}",
        "{\"id\":2,\"price\":1}",
        "{\"id\":3,\"qty\":2,\"price\":500000000000}",
        "{\"id\":4,\"qty\":1073741824,\"price\":17179.869184}");
    shop.enrich();

    assertThat(shop.enrichedRows("revenue")).containsExactly("-999999999999.999999", "null");
    shop.assertVerified(new Counts(2, 2, 0, 0, 0));
  }

  @Test
  void aTimeThatIsAlsoReadAsItsDayIsReplayedWhole() {
    shop.usePipeline(
        "format: json\nfields: {id: long, at: timestamp, day: {type: date, from: at}}\nid: id\n");
    shop.replay(shop.write("sales.csv", "id,at\n1,2026-05-10 09:15\n"));
    shop.enrich();

    assertThat(shop.enrichedRows("at", "day")).containsExactly("2026-05-10T09:15:00Z|2026-05-10");
  }

  @Test
  void aNameThatLooksLikeANumberIsTheColumn() {
    String pipeline = "format: json\nfields: {id: long, 7d: int, '2026': int}\nid: id\ncolumns:\n";
    shop.usePipeline(pipeline + "  twice: 7d * 2 + `2026`\n  label: concat('7d', 0.7d)\n");
    shop.sendJson("{\"id\":1,\"7d\":50,\"2026\":1}");
    shop.enrich();

    assertThat(shop.enrichedRows("twice", "label")).containsExactly("101|7d0.7");
    shop.assertVerified(new Counts(1, 0, 0, 0, 0));
    shop.usePipeline(pipeline + "  twice: 2026 * 2\n");
    assertThat(Cli.call("check", "--pipeline", shop.pipeline).expect(2).err())
        .contains("2026 is both a number and a column");
  }

  @Test
  void aTextTooLongForARegularExpressionFailsOnlyItsOwnOrder() {
    shop.usePipeline(
        """
        format: json
        fields: {id: long, note: "string?"}
        id: id
        columns:
          plain: note rlike '^(a|b)*$'
          count: regexp_count(note, 'a')
          first: regexp_substr(note, 'b+')
          parts: size(split(regexp_replace(note, 'b', ','), ','))
        """);
    shop.sendJson(
        "{\"id\":0}",
        "{\"id\":1,\"note\":\"aca\"}",
        "{\"id\":2,\"note\":\"" + "ab".repeat(20_000) + "\"}",
        "{\"id\":3,\"note\":\"" + "ab".repeat(3_000_000) + "\"}");
    shop.enrich();

    assertThat(shop.enrichedRows("plain", "count", "first", "parts"))
        .containsExactly("null|null|null|null", "false|2|null|1", "true|20000|b|20001");
    assertThat(shop.rejectedRows("detail"))
        .singleElement()
        .asString()
        .startsWith("plain cannot be computed");
    shop.assertVerified(new Counts(3, 1, 0, 0, 0));
  }

  @Test
  void aGzippedValueIsRejectedAsSuch() throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (OutputStream gzip = new GZIPOutputStream(bytes)) {
      gzip.write("{\"id\":1}".getBytes(UTF_8));
    }
    shop.usePipeline("format: json\nfields: {id: long}\nid: id\n");
    shop.send(bytes.toByteArray());
    shop.enrich();

    assertThat(shop.rejectedRows("detail"))
        .singleElement()
        .asString()
        .contains("gzip")
        .doesNotContain("avro");
  }
}
