package kiosko.tests.files;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Streams;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import kiosko.tests.fixture.Cli;
import kiosko.tests.fixture.DuckDb;
import kiosko.tests.fixture.Project;
import kiosko.tests.fixture.TestSpark;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Parquet folders and Delta tables as Spark writes them, read through {@code check}. */
class SparkWrittenDimensionTest {
  private static final String STORES = "path: stores, join: {k: k}";

  private final Path folder = Project.scratch("dimensions");
  private final Path stores = folder.resolve("stores");

  @Test
  void aPartitionsValueIsTheTextThatWasWritten() {
    TestSpark.session()
        .sql(
            "SELECT * FROM (VALUES ('007', '02134', 1), ('7', 'a/b=c: 50%+1', 2), ('1e3', NULL, 3), ('1.50', 'año', 4)) t(k, zip, v)")
        .write()
        .partitionBy("k", "zip")
        .parquet(stores.toString());

    assertThat(rows(STORES))
        .containsExactlyInAnyOrder("007|1|02134", "7|2|a/b=c: 50%+1", "1e3|3|null", "1.50|4|año");
  }

  @Test
  void checkPrintsEachColumnsTypeAndEachValueInFull() {
    TestSpark.session()
        .sql("SELECT 'a' k, 5000000000 big, 0.0000001BD small, true open")
        .write()
        .parquet(stores.toString());

    assertThat(check(STORES).expect(0).out())
        .contains(
            "\"big\":\"long\",\"small\":\"decimal(7,7)\",\"open\":\"boolean\"",
            "{\"k\":\"a\",\"big\":5000000000,\"small\":0.0000001,\"open\":true}");
  }

  @Test
  void aDeltaTablesRarerTypesAreReadOrLeftOut() {
    TestSpark.onDelta(
        stores,
        "CREATE TABLE %s USING delta TBLPROPERTIES ('delta.columnMapping.mode' = 'name') AS SELECT 'a' k,"
            + " TIMESTAMP_NTZ '2026-03-02 09:15:00' `Opened At`, -1Y tiny, 0.1F real, X'FF' bytes,"
            + " parse_json('{}') variant, map(1, 2) map");

    assertThat(rows(STORES)).containsExactly("a|2026-03-02T14:15:00Z|-1|0.1");
  }

  @Test
  void aDeltaTableThatKernelCannotOpenIsRefusedWithTheFix() {
    TestSpark.onDelta(stores, "CREATE TABLE %s USING delta AS SELECT 'a' k, NULL nothing");

    assertThat(refusal(STORES)).contains("VOID", "cast to string");
  }

  @Test
  void anOldDateInADeltaTableOfTwoCalendarsIsRefused() {
    for (String calendar : List.of("LEGACY", "CORRECTED")) {
      SparkSession spark = TestSpark.session().newSession();
      spark.conf().set("spark.sql.parquet.datetimeRebaseModeInWrite", calendar);
      spark
          .sql("SELECT '" + calendar + "' k, DATE '1500-01-01' old, DATE '1800-01-01' later")
          .write()
          .format("delta")
          .mode("append")
          .save(stores.toString());
    }

    assertThat(refusal(STORES)).contains("different calendars", "1500-01-01");
    assertThat(rows(STORES + ", columns: {later: date}"))
        .containsExactlyInAnyOrder("LEGACY|1800-01-01", "CORRECTED|1800-01-01");
  }

  @Test
  void aDeltaTableIsReadOnlyThroughItsLog() throws IOException {
    TestSpark.onDelta(
        stores,
        "CREATE TABLE %s USING delta PARTITIONED BY (zip) AS SELECT *, named_struct('city', 'Lima') address, array(1) odd"
            + " FROM VALUES ('a', '007'), ('gone', '007') t(k, zip)");
    TestSpark.onDelta(stores, "DELETE FROM %s WHERE k = 'gone'");
    Files.createSymbolicLink(folder.resolve("link"), stores.resolve("zip=007"));
    Path oneFile = parquetIn(stores.resolve("zip=007"));

    for (Object part : List.of("stores/zip=007", "link", oneFile)) {
      assertThat(refusal("path: '" + part + "', join: {k: k}"))
          .contains("the Delta table " + stores.toRealPath());
    }
    assertThat(rows(STORES)).containsExactly("a|007");
    assertThat(rows(STORES + ", columns: {city: {type: string, from: address.city}}"))
        .containsExactly("a|Lima");
    assertThat(refusal(STORES + ", columns: {odd: string}")).contains("odd is a list");
  }

  @Test
  void onlyTheCommittedFilesOfSparksFileSinkAreRead() throws Exception {
    copy("SELECT 'a' k, '007' zip", folder.resolve("input.parquet"));
    TestSpark.session()
        .readStream()
        .schema("k string, zip string")
        .parquet(folder + "/input*")
        .writeStream()
        .partitionBy("zip")
        .option("checkpointLocation", folder.resolve("checkpoint").toString())
        .trigger(Trigger.AvailableNow())
        .start(stores.toString())
        .awaitTermination();
    copy("SELECT 'uncommitted' k", stores.resolve("zip=007/part-of-a-failed-task.parquet"));

    assertThat(rows(STORES)).containsExactly("a|007");
    assertThat(rows("path: stores/zip=007, join: {k: k}")).containsExactly("a");
  }

  @ParameterizedTest
  @CsvSource({
    "parquet,INT96",
    "parquet,TIMESTAMP_MICROS",
    "parquet,TIMESTAMP_MILLIS",
    "delta,INT96"
  })
  void oldDatesInSparksLegacyCalendarAreTheDatesThatWereWritten(String format, String physical) {
    SparkSession spark = TestSpark.session().newSession();
    spark.conf().set("spark.sql.parquet.datetimeRebaseModeInWrite", "LEGACY");
    spark.conf().set("spark.sql.parquet.int96RebaseModeInWrite", "LEGACY");
    spark.conf().set("spark.sql.parquet.outputTimestampType", physical);
    spark.conf().set("spark.sql.session.timeZone", "Europe/Paris");
    spark
        .sql(
            "SELECT 'a' k, DATE '1500-01-01' d, TIMESTAMP '1200-01-01 00:00:00Z' t, DATE '1400-01-01' p")
        .write()
        .format(format)
        .partitionBy("p")
        .save(folder.resolve("stores").toString());

    assertThat(rows("path: stores, join: {k: k}"))
        .containsExactly("a|1500-01-01|1200-01-01T00:00:00Z|1400-01-01");
  }

  /** Each row as its values joined by bars. */
  private List<String> rows(String dimension) {
    return Streams.stream(check(dimension).expect(0).json().at("/dimensions/0/first_rows"))
        .map(row -> Streams.stream(row).map(JsonNode::asText).collect(joining("|")))
        .toList();
  }

  private String refusal(String dimension) {
    return check(dimension).expect(2).err();
  }

  private Cli.Result check(String dimension) {
    String yaml =
        "format: json\ntimezone: America/Bogota\nfields: {k: string}\nid: k\ndimensions: [{"
            + dimension
            + "}]\n";
    return Cli.call(
        "check", "--pipeline", Project.write(folder.resolve("pipeline.yaml"), yaml), "--json");
  }

  private static void copy(String query, Path file) {
    DuckDb.run("COPY (" + query + ") TO '" + file + "'");
  }

  private static Path parquetIn(Path folder) throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      return files.filter(file -> file.toString().endsWith(".parquet")).findAny().orElseThrow();
    }
  }
}
