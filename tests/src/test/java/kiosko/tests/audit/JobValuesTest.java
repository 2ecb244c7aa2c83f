package kiosko.tests.audit;

import static kiosko.core.text.Text.format;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.primitives.Bytes;
import java.util.List;
import java.util.Set;
import java.util.TimeZone;
import java.util.stream.Stream;
import kiosko.schemas.wire.Framing;
import kiosko.simulator.output.JobOutput;
import kiosko.simulator.output.OutputSpec;
import kiosko.tests.fixture.Cli;
import kiosko.tests.fixture.Orders;
import kiosko.tests.fixture.Shop;
import kiosko.tests.fixture.TestPostgres;
import kiosko.tests.fixture.TestRegistry;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The values, items and versions in another job's output. */
class JobValuesTest {
  private static final String PIPELINE =
      """
      format: json
      fields: {id: string, v: int, store_id: string, at: timestamp, test: boolean, gone: boolean}
      items: {from: lines, fields: {quantity: int, price: "decimal(10,2)"}}
      id: id
      version: [v]
      where: NOT test
      deleted: gone
      dimensions:
        - {path: shops.csv, join: {store_id: store_id}}
      columns: {revenue: quantity * price}
      """;
  private static final List<String> RIGHT =
      List.of(
          "{'id': 'a', 'v': 1, 'item_index': 0, 'city': 'Lima', 'revenue': 3.3000000000000003, 'at': 1772452800000}",
          "{'id': 'a', 'v': 1, 'item_index': 1, 'city': 'Lima', 'revenue': '5.00', 'at': '2026-03-02T07:00:00-05:00'}",
          "{'id': 'a', 'v': 2, 'item_index': 0, 'city': 'Lima', 'revenue': 2.2, 'at': 1772452800, 'own': [1]}");

  @AutoClose private final Shop shop = new Shop(1);
  @AutoClose private final Shop output = new Shop(1);

  @BeforeEach
  void sendOrders() {
    shop.write("shops.csv", "store_id,city\nS1,Lima\n");
    shop.usePipeline(PIPELINE);
    shop.sendQuoted(
        order(
            "a", 1, "false", "false", "{'quantity': 3, 'price': 1.1}, {'quantity': 1, 'price': 5}"),
        order("a", 2, "false", "false", "{'quantity': 2, 'price': 1.1}"),
        order("a", 3, "false", "true", ""),
        order("t", 1, "true", "false", "{'quantity': 1, 'price': 1}"));
  }

  @Test
  void valuesPassInTheFormsThatOtherEnginesGiveThem() {
    JsonNode verdict = verify(RIGHT).expect(0).json();

    assertThat(verdict.get("compared"))
        .map(JsonNode::asText)
        .containsExactly("at", "city", "revenue");
    assertThat(verdict.at("/not_checked/0").asText())
        .startsWith("the pipeline's ")
        .contains("price")
        .doesNotContain("revenue");
    assertThat(List.of(verdict.get("rows").asInt(), verdict.get("filtered").asInt()))
        .containsExactly(3, 1);
  }

  @Test
  void aDifferenceShowsTheOrderTheColumnAndBothValues() {
    JsonNode verdict =
        verify(
                List.of(
                    RIGHT.get(0),
                    RIGHT.get(1).replace("Lima", "Quito"),
                    RIGHT.get(2).replace("2.2", "2.21")))
            .expect(1)
            .json();

    assertThat(verdict.get("verdict").asText()).isEqualTo("wrong_values");
    assertThat(verdict.get("wrong").asInt()).isEqualTo(2);
    assertThat(verdict.get("examples").toString())
        .contains("a|1|1", "Quito", "Lima", "revenue 2.21, where the pipeline gives 2.2");
    verify(List.of(), "--job-compare", "at").expect(0);
    verify(List.of(), "--job-compare", "none").expect(0);
  }

  @Test
  void aLostItemADoubledVersionAndAFilteredOrderAreEachFound() {
    JsonNode verdict =
        verify(
                List.of(
                    RIGHT.get(0), RIGHT.get(2), RIGHT.get(2), RIGHT.get(0).replace("'a'", "'t'")))
            .expect(1)
            .json();

    assertThat(Stream.of("missing", "doubled", "wrong").map(count -> verdict.get(count).asInt()))
        .containsExactly(1, 1, 1);
  }

  @Test
  void aValueThatCannotBeReadIsWrongAndItsOrderIsNotLost() {
    JsonNode verdict =
        verify(List.of(RIGHT.get(0), RIGHT.get(1), RIGHT.get(2).replace("'Lima'", "['Lima']")))
            .expect(1)
            .json();

    assertThat(verdict.get("verdict").asText()).isEqualTo("wrong_values");
    assertThat(verdict.get("examples").toString()).contains("city that cannot be read");
  }

  @Test
  void aColumnThatOneOfTheJobsSchemasLacksIsWrongAndItsOrderIsNotLost() {
    Schema with = row().requiredString("city").endRecord();
    Schema without = row().endRecord();
    try (TestRegistry registry = new TestRegistry()) {
      byte[] newer = Framing.confluentHeader(registry.register(with.toString()));
      byte[] older = Framing.confluentHeader(registry.register(without.toString()));
      output.send(
          Bytes.concat(older, Orders.avro(without, "a", 1, 0)),
          Bytes.concat(newer, Orders.avro(with, "a", 1, 1, "Lima")),
          Bytes.concat(newer, Orders.avro(with, "a", 2, 0, "Lima")));

      JsonNode verdict =
          verify(
                  List.of(),
                  "--job-output-format",
                  "confluent",
                  "--job-output-registry",
                  registry.url())
              .expect(1)
              .json();

      assertThat(Stream.of("missing", "wrong").map(count -> verdict.get(count).asInt()))
          .containsExactly(0, 1);
      assertThat(verdict.get("examples").toString()).contains("city null, where the pipeline");
    }
  }

  @Test
  void aPassSaysWhichRowsHadNoValuesToCompareWith() {
    shop.sendQuoted(order("a", 2, "false", "false", "{'quantity': 7, 'price': 1.1}"));

    assertThat(verify(RIGHT).expect(0).json().get("not_checked").toString())
        .contains("the values of 1 row that the pipeline does not decide");
  }

  @Test
  void aDatabasesLocalTimeIsReadEvenIfThisMachinesZoneSkipsIt() throws Exception {
    shop.sendQuoted(
        order("b", 1, "false", "false", "{'quantity': 1, 'price': 1}")
            .replace("03-02T12:00", "03-08T02:30"));
    TimeZone zone = TimeZone.getDefault();
    try (TestPostgres database = new TestPostgres()) {
      String url = "jdbc:postgresql://127.0.0.1:" + database.port + "/postgres?user=postgres";
      database.run(
          "CREATE TABLE sales (id text, v int, item_index int, at timestamp);"
              + " INSERT INTO sales VALUES ('a', 1, 0, '2026-03-02 12:00'), ('a', 1, 1, '2026-03-02 12:00'), ('a', 2, 0, '2026-03-02 12:00'), ('b', 1, 0, '2026-03-08 02:30')");
      TimeZone.setDefault(TimeZone.getTimeZone("America/New_York"));

      verifyAt(url, "--job-output-table", "sales").expect(0);
      assertThat(verifyAt(url, "--job-output-table", "order").expect(1).err())
          .contains("syntax error");
    } finally {
      TimeZone.setDefault(zone);
    }
  }

  @Test
  void aColumnThatCannotBeComparedIsRefused() {
    assertThat(verify(RIGHT, "--job-compare", "citi").expect(2).err()).contains("citi", "city");
    assertThat(verify(List.of(), "--job-compare", "price").expect(2).err())
        .contains("the job's output does not have");
  }

  @Test
  void aDatabaseIsReadAndItsPasswordNeverShown() throws Exception {
    try (TestPostgres database = new TestPostgres()) {
      String url =
          "jdbc:postgresql://127.0.0.1:"
              + database.port
              + "/postgres?user=postgres&password=hunter2";
      database.run(
          "CREATE TABLE sales (id text, v smallint, item_index int, at timestamptz, revenue float8);"
              + " INSERT INTO sales VALUES ('a', 1, 0, '2026-03-02 12:00Z', 3 * 1.1::float8), ('a', 1, 1, '2026-03-02 12:00Z', 5), ('a', 2, 0, '2026-03-02 12:00Z', 2.2)");
      verifyAt(url, "--job-output-table", "sales").expect(0);

      database.run("UPDATE sales SET at = at + interval '1 hour' WHERE v = 2");
      assertThat(verifyAt(url, "--job-output-table", "sales").expect(1).json().get("wrong").asInt())
          .isEqualTo(1);

      assertThat(verifyAt(url, "--job-output-table", "sales; DROP TABLE sales").expect(2).err())
          .contains("takes a table's name");
      assertThat(
              verifyAt(url.replace("postgresql", "nosuch"), "--job-output-table", "sales")
                  .expect(2)
                  .err())
          .contains("No suitable driver")
          .doesNotContain("hunter2");
    }
  }

  @Test
  void aTablesWritesCanBeHeldWhileItIsRead() throws Exception {
    try (TestPostgres database = new TestPostgres()) {
      database.run("CREATE TABLE sales (id text)");
      OutputSpec spec =
          new OutputSpec(
              OutputSpec.Kind.JDBC,
              "jdbc:postgresql://127.0.0.1:" + database.port + "/postgres?user=postgres",
              "sales",
              null,
              null,
              null,
              List.of(),
              null,
              Set.of());
      String insert = "SET lock_timeout = 100; INSERT INTO sales VALUES ('a')";
      try (JobOutput table = JobOutput.open(spec, null, List.of(), null)) {
        Runnable unlock = table.holdWrites().orElseThrow();
        assertThatThrownBy(() -> database.run(insert)).hasMessageContaining("lock timeout");
        assertThat(table.rowsSeen()).isZero();

        unlock.run();
        database.run(insert);
        assertThat(table.rowsSeen()).isOne();

        database.run("DROP TABLE sales");
        assertThat(table.holdWrites()).isEmpty();
      }
    }
  }

  private static SchemaBuilder.FieldAssembler<Schema> row() {
    return SchemaBuilder.record("Row")
        .fields()
        .requiredString("id")
        .requiredInt("v")
        .requiredInt("item_index");
  }

  private static String order(String id, int version, String test, String gone, String lines) {
    return format(
        "{'id': '%s', 'v': %d, 'store_id': 'S1', 'at': '2026-03-02T12:00:00Z', 'test': %s, 'gone': %s, 'lines': [%s]}",
        id, version, test, gone, lines);
  }

  private Cli.Result verify(List<String> moreRows, Object... options) {
    output.sendQuoted(moreRows.toArray(String[]::new));
    return verifyAt("topic:" + output.topic, options);
  }

  private Cli.Result verifyAt(String where, Object... options) {
    return Cli.call(
        shop.command(
            "verify", List.of("--job-output", where, "--settle", "1s", "--json"), options));
  }
}
