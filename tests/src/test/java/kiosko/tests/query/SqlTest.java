package kiosko.tests.query;

import static kiosko.tests.fixture.Orders.garbage;
import static kiosko.tests.fixture.Orders.order;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import kiosko.schemas.outcome.Counts;
import kiosko.tests.fixture.Cli;
import kiosko.tests.fixture.Project;
import kiosko.tests.fixture.Shop;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SqlTest {
  @AutoClose private static final Shop SHOP = new Shop(1);
  private static final Path ELSEWHERE = Project.scratch("elsewhere");

  @BeforeAll
  static void fill() {
    SHOP.send(order("a"), order("=cmd()\033[2J"), garbage());
    SHOP.enrich();
    Project.write(ELSEWHERE.resolve("secret.csv"), "hidden");
  }

  @Test
  void aResultIsATableOrCsvOrJsonAndUsersTextStaysText() {
    String query =
        "select order_id, -revenue as loss, order_ts, null as nothing from enriched order by kafka_offset;";

    assertThat(SHOP.call("sql", query).expect(0).out().lines())
        .containsExactly(
            "order_id          loss  order_ts              nothing",
            "a                -2.50  2026-03-02T12:00:00Z  null",
            "=cmd()\\u001b[2J  -2.50  2026-03-02T12:00:00Z  null");
    assertThat(SHOP.sql(query))
        .containsExactly(
            "a,-2.50,2026-03-02T12:00:00Z,", "'=cmd()\\u001b[2J,-2.50,2026-03-02T12:00:00Z,");
    Cli.Result json = SHOP.call("sql", "--json", query).expect(0);
    assertThat(json.out()).doesNotContain("\033").contains("\"loss\":-2.50");
    assertThat(json.json().at("/rows/1/order_id").asText()).isEqualTo("=cmd()\033[2J");
    assertThat(json.json().at("/columns/1/type").asText()).isEqualTo("decimal(18,6)");
  }

  @Test
  void everydaySqlAndEveryTypeWork() {
    assertThat(
            SHOP.sql(
                """
                -- a comment
                WITH r AS (SELECT string(value) AS text, key, length(value) AS n FROM Rejected)
                SELECT text, key, array(n, 1), interval 1 day, date'2026-03-02', '${env:HOME}' || typeof(n),
                  (SELECT count(DISTINCT order_id) FROM enriched WHERE quantity BETWEEN 1 AND 3 AND order_id <> 'b' AND city ILIKE '%'),
                  CASE WHEN n IN (12) THEN row_number() OVER (ORDER BY n) END, (current_date > date'2000-01-01')::int
                FROM r CROSS JOIN (VALUES (1)) v(one), LATERAL explode(sequence(1, one))"""))
        .containsExactly(
            "not an order,6B,\"[12,1]\",INTERVAL '1' DAY,2026-03-02,${env:HOME}int,2,1,1");
  }

  @Test
  void onlyTheTableIsCutShort() {
    String query = "select id, id from range(2500) order by id desc";

    assertThat(SHOP.sql(query)).hasSize(2500).startsWith("2499,2499").endsWith("0,0");
    Cli.Result table = SHOP.call("sql", query).expect(0);
    assertThat(table.out()).hasLineCount(1001);
    assertThat(table.err()).contains("first 1,000 rows");
    assertThat(SHOP.call("sql", "--json", query).expect(2).err())
        .contains("Two columns are named id");
    JsonNode json = SHOP.call("sql", "--json", "select * from range(2500)").expect(0).json();
    assertThat(json.get("rows")).hasSize(2500);
  }

  @Test
  void anExportJoinsItsPartsWhicheverAreEmpty() {
    String some =
        "select id, float(0.1) f, tinyint(1) t from range(0, 90, 1, 9) where id in (35, 71)";
    String none = "select * from range(0)";

    assertThat(SHOP.sql(some)).containsExactly("35,0.1,1", "71,0.1,1");
    assertThat(SHOP.call("sql", "--json", some).expect(0).out())
        .endsWith("[{\"id\":35,\"f\":0.1,\"t\":1},{\"id\":71,\"f\":0.1,\"t\":1}]}\n");
    assertThat(SHOP.call("sql", "--csv", none).expect(0).out()).isEqualTo("id\n");
    assertThat(SHOP.call("sql", "--json", none).expect(0).json().get("rows")).isEmpty();
    assertThat(SHOP.call("sql", "--csv", "select int(order_id) from enriched").expect(2).out())
        .isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "insert overwrite directory 'DIR/made' using csv select * from enriched",
        "from enriched insert overwrite directory 'DIR/made' using csv select *",
        "with e as (select * from enriched) insert overwrite directory 'DIR/made' using csv select * from e",
        "create table t using csv location 'DIR/made' as select 1",
        "create temporary view v using csv options (path 'DIR/secret.csv')",
        "insert into enriched select * from enriched",
        "delete from enriched",
        "select 1; create table t using csv location 'DIR/made' as select 1",
        "execute immediate 'create table t using csv location \"DIR/made\" as select 1'",
        "begin create table t using csv location 'DIR/made' as select 1; end",
        "set spark.sql.runSQLOnFiles = true",
        "add jar 'DIR/secret.csv'",
        "select * from csv.`DIR/secret.csv`",
        "select (select max(_c0) from csv.`DIR/secret.csv`) from enriched",
        "select * from identifier('csv.`DIR/secret.csv`')",
        "select transform(order_id) using 'touch DIR/made' from enriched",
        "select (select max(x) from (select transform(1) using 'touch DIR/made' as x)) from enriched",
        "with t as (select transform(1) using 'touch DIR/made') select * from t",
        "select * from enriched timestamp as of (select max(x) from (select transform(1) using 'touch DIR/made' as x))",
        "select * from enriched timestamp as of (select max(_c0) from csv.`DIR/secret.csv`)",
        "from enriched map order_id using 'touch DIR/made'",
        "select reflect('java.lang.System', 'getenv', 'PATH')",
        "select try_reflect('java.lang.System', 'getenv', 'PATH')",
        "select identifier('java_' || 'method')('java.lang.System', 'getenv', 'PATH')",
        "select builtin.reflect('java.lang.System', 'getenv', 'PATH')",
        "select system.builtin.reflect('java.lang.System', 'getenv', 'PATH')",
        "select from_xml('<a/>', 'a int', map('rowValidationXSDPath', 'DIR/secret.csv'))",
        "select from_protobuf(value, 'M', 'DIR/secret.csv') from rejected",
        "select * from enriched with ('path' = 'DIR/secret.csv') where reflect('a', 'b') = ''",
      })
  void nothingWritesRunsCodeOrOpensAnotherFile(String query) {
    Cli.Result result = SHOP.call("sql", query.replace("DIR", ELSEWHERE.toString())).expect(2);

    assertThat(result.err())
        .startsWith("kiosko: Cannot run this query: ")
        .doesNotContain("hidden", "SQLSTATE");
    assertThat(result.out()).isEmpty();
    assertThat(ELSEWHERE.toFile().list()).containsExactly("secret.csv");
  }

  @Test
  void aMistakeIsNamed() {
    assertThat(refusal("select citty from enriched")).contains("Did you mean city?");
    assertThat(refusal("select * from current"))
        .contains("no table current", "only enriched, rejected.");
    assertThat(refusal("select frm(1)")).contains("no function frm");
    assertThat(refusal("select * form enriched")).contains("Syntax error");
    assertThat(refusal("select int(order_id) from enriched"))
        .contains("fails on some row", "try_cast");
    assertThat(refusal("select " + "(".repeat(50_000) + "1")).contains("nests more than 50");
    assertThat(refusal("select " + "(".repeat(50) + "1")).contains("Syntax error");
  }

  @Test
  void currentIsAtTheSameCommitAsEnrichedEvenWhileTheStoredTableIsBehind() throws IOException {
    try (Shop shop = new Shop(1)) {
      shop.usePipeline(
          "format: json\nfields: {n: 'int?', id: string, v: int, gone: 'boolean?'}\nitems: {from: lines, fields: {sku: string}}\nid: id\nversion: v\ndeleted: gone\n");
      shop.sendQuoted(
          "{'id':'a','v':1}", "{'id':'b','v':2}", "{'id':'c','v':1}", "{'id':'d','v':1}");
      shop.enrich();
      Path earlier = Project.scratch("current");
      FileUtils.copyDirectory(shop.current.toFile(), earlier.toFile());
      shop.sendQuoted(
          "{'id':'a','v':2,'lines':[{'sku':'x'},{'sku':'y'}]}",
          "{'id':'b','v':1}",
          "{'id':'c','v':2,'gone':true}");
      shop.enrich();
      String query = "select id, v, sku from current order by id, sku";
      List<String> expected = List.of("a,2,x", "a,2,y", "b,2,", "d,1,");

      assertThat(shop.sql(query)).isEqualTo(expected);
      Project.delete(shop.current);
      assertThat(shop.sql(query)).isEqualTo(expected);
      FileUtils.copyDirectory(earlier.toFile(), shop.current.toFile());
      assertThat(shop.sql(query)).isEqualTo(expected);
      assertThat(shop.call("sql", "--csv", "select * from current").out()).startsWith("n,id,v,");

      shop.startJob();
      shop.sendQuoted("{'id':'e','v':1}");
      shop.awaitCounts(new Counts(8, 0, 0, 0, 0, 0, 9));
      assertThat(shop.sql("select count(distinct id) from current")).containsExactly("4");
    }
  }

  private static String refusal(String query) {
    return SHOP.call("sql", query).expect(2).err();
  }
}
