package kiosko.tests.files;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import kiosko.schemas.outcome.Counts;
import kiosko.tests.fixture.Cli;
import kiosko.tests.fixture.DuckDb;
import kiosko.tests.fixture.Project;
import kiosko.tests.fixture.Shop;
import kiosko.tests.fixture.TestSpark;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A timestamp joined to days is refused, and the advice works when it is followed exactly. */
class JoinAdviceTest {
  private static final String RATES =
      "SELECT * FROM (VALUES ('EUR', DATE '2026-03-01', 1.1), ('EUR', DATE '2026-03-02', 1.2), ('USD', DATE '2026-03-01', 1.0)) t(currency, day, rate)";
  private static final String PIPELINE =
      """
      timezone: America/Bogota
      fields:
        id: int
        currency: string
        sold: timestamp
      id: id
      dimensions:
        - path: %s
          columns: {rate: "decimal(2,1)"}
      """;
  private static final String ORDERS =
      "id,currency,sold\n1,EUR,2026-03-01 23:59:59\n2,EUR,2026-03-02 00:00:00\n3,EUR,2026-03-03 00:00:01\n";

  @AutoClose private final Shop shop = new Shop(1);

  @ParameterizedTest
  @ValueSource(strings = {"rates.csv", "rates.parquet", "rates"})
  void forATimestampJoinedToDaysTheAdviceIsToMakeEachDayAPeriod(String path) {
    if (path.equals("rates")) {
      TestSpark.onDelta(shop.folder.resolve(path), "CREATE TABLE %s USING delta AS " + RATES);
    } else {
      copy(RATES, path);
    }
    String start = PIPELINE.replace("%s", path);
    shop.usePipeline(start + "    join: {currency: currency, sold: day}\n");

    shop.usePipeline(
        start + "    join: {currency: currency}\n    " + advice("valid: \\{.*?}") + "\n");

    assertEachOrderHasItsDaysRate();
  }

  @ParameterizedTest
  @CsvSource({"json, day, America/Bogota", "avro, day::TIMESTAMP, UTC"})
  void withNoOtherKeyTheAdviceIsToJoinOnTheOrdersDay(String wireFormat, String day, ZoneId zone) {
    copy(
        "SELECT " + day + " AS day, rate FROM (" + RATES + ") WHERE currency = 'EUR'",
        "rates.parquet");
    String start =
        "format: "
            + wireFormat
            + "\n"
            + PIPELINE.replace("%s", "rates.parquet").replace("America/Bogota", zone.getId());
    shop.usePipeline(start + "    join: {sold: day}\n");

    shop.usePipeline(
        start.replace("id: id", "  " + advice("sold_day: \\{type.*?}") + "\nid: id")
            + "    join: {sold_day: day}\n");

    assertEachOrderHasItsDaysRate();
    assertThat(shop.enrichedRows("sold"))
        .startsWith(LocalDateTime.parse("2026-03-01T23:59:59").atZone(zone).toInstant().toString());
  }

  @Test
  void initDraftsDaysAsPeriodsOrSaysWhatIsMissing() {
    Path orders =
        shop.write("orders.csv", ORDERS.replace("currency,sold", "currency_code,date_key"));
    copy("SELECT currency currency_code, day date_key, rate FROM (" + RATES + ")", "rates.csv");
    Path days = shop.write("days.csv", "date_key,holiday\n2026-03-01,no\n2026-03-02,yes\n");
    Project.delete(shop.pipeline);

    assertThat(
            Cli.call(
                    "init",
                    orders,
                    shop.folder.resolve("rates.csv"),
                    days,
                    "--pipeline",
                    shop.pipeline)
                .expect(0)
                .err())
        .contains("days.csv", "type: date");
    shop.replay(orders);
    shop.enrich();

    assertThat(shop.enrichedRows("id", "rate")).containsExactly("1|1.100000", "2|1.200000");
  }

  private void copy(String query, String name) {
    DuckDb.run("COPY (" + query + ") TO '" + shop.folder.resolve(name) + "'");
  }

  private String advice(String pattern) {
    String refusal = Cli.call("check", "--pipeline", shop.pipeline).expect(2).err();
    Matcher advice = Pattern.compile(pattern).matcher(refusal);
    assertThat(advice.find()).as(refusal).isTrue();
    return advice.group();
  }

  private void assertEachOrderHasItsDaysRate() {
    shop.replay(shop.write("orders.csv", ORDERS));
    shop.enrich();

    assertThat(shop.enrichedRows("id", "rate")).containsExactly("1|1.1", "2|1.2");
    shop.assertVerified(new Counts(2, 0, 1, 0, 0));
  }
}
