package kiosko.inputs.columnar;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import kiosko.inputs.dimension.Dimensions;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;
import kiosko.tests.fixture.DuckDb;
import kiosko.tests.fixture.Project;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Parquet folders, and the table formats built on them. Spark is not on this module's class path.
 */
class ParquetFolderTest {
  private static final String STORES = "path: stores, join: {k: k}";

  private final Dimensions dimensions = new Dimensions();
  private final Path stores = dimensions.folder.resolve("stores");

  @Test
  void aPartitionsValueIsTheTextThatWasWritten() {
    dimensions.copy(
        "SELECT * FROM (VALUES ('007', '02134', 1), ('7', 'a/b=c: 50%+1', 2), ('1e3', NULL, 3), ('1.50', 'año', 4)) t(k, zip, v)",
        "stores", "FORMAT parquet, PARTITION_BY (k, zip)");

    assertThat(dimensions.rows(STORES))
        .containsExactlyInAnyOrder("007|1|02134", "7|2|a/b=c: 50%+1", "1e3|3|null", "1.50|4|año");
  }

  @Test
  void aPartitionColumnIsTypedOnlyIfThatLosesNothing() throws IOException {
    file("zip=02134/year=2025/day=2026-03-01/a.parquet", "SELECT 'a' k");
    file("zip=10001/year=2026/day=__HIVE_DEFAULT_PARTITION__/a.parquet", "SELECT 'b' k");

    assertThat(dimensions.rows(STORES))
        .containsExactly("a|02134|2025|2026-03-01", "b|10001|2026|null");
    assertThat(types("zip", "year", "day")).containsExactly("string", "int", "date");
  }

  @Test
  void aFileMayHoldNoRowOrNoWantedColumn() throws IOException {
    file("k=a/1.parquet", "SELECT [1] odd");
    file("k=b/1.parquet", "SELECT [1] odd WHERE false");
    Project.write(stores.resolve("k=c/1.parquet"), "");

    assertThat(dimensions.rows(STORES)).containsExactly("a");
  }

  @Test
  void filesMayDifferInTheirColumnsAndTypes() throws IOException {
    file("1.parquet", "SELECT 'a' k, 1 size, 1.5 price, 7 code, [1] odd");
    file("2.parquet", "SELECT 'x' odd, 'B7' code, 10.25 Price, 5000000000 size, 'b' k, true open");
    Project.write(stores.resolve("_SUCCESS"), "");
    Project.write(stores.resolve(".1.parquet.crc"), "crc");

    assertThat(dimensions.rows(STORES))
        .containsExactly("a|1|1.5|7|null", "b|5000000000|10.25|B7|true");
    assertThat(types("size", "price", "code")).containsExactly("long", "decimal(4,2)", "string");
    assertThat(dimensions.refusal(STORES + ", columns: {open: boolean}"))
        .contains("row 1 of 1.parquet: open is required");
  }

  @Test
  void whatIsNeitherParquetNorAPartitionIsNamed() throws IOException {
    file("1.parquet", "SELECT 'a' k");
    Path notes = Project.write(stores.resolve("notes.txt"), "These are the stores.");
    assertThat(dimensions.refusal(STORES)).contains("notes.txt is not a Parquet file");

    Files.delete(notes);
    file("more/2.parquet", "SELECT 'b' k");
    assertThat(dimensions.refusal(STORES)).contains("more", "key=value");
  }

  @ParameterizedTest
  @CsvSource({
    "metadata/v1.metadata.json, stores/data, Iceberg",
    "metadata/00001-a.metadata.json.gz, stores, Iceberg",
    ".hoodie/hoodie.properties, stores/data, Hudi",
    ".hoodie/hoodie.properties, stores/data/1.parquet, Hudi"
  })
  void filesOfOtherTableFormatsAreRefused(String marker, String path, String format)
      throws IOException {
    file("data/1.parquet", "SELECT 'a' k");
    Project.write(stores.resolve(marker), "{}");

    assertThat(dimensions.refusal("path: " + path + ", join: {k: k}")).contains(format + " table");
  }

  @Test
  void aPartitionedFolderIsReadWithoutSpark() {
    DuckDb.run(
        "COPY (FROM (VALUES ('S01', DATE '2020-02-29', 'Lima'), ('S02', DATE '2021-01-01', 'Quito')) t(store_id, opened, city)) TO '"
            + stores
            + "' (FORMAT parquet, PARTITION_BY city)");

    assertThat(
            new ColumnarFile(stores)
                .read(
                    List.of(
                        Field.optional("city", ValueType.STRING),
                        Field.optional("opened", ValueType.of(ValueType.Kind.DATE))))
                .map(line -> Arrays.asList(line.values())))
        .containsExactlyInAnyOrder(
            List.of("Lima", LocalDate.of(2020, 2, 29)), List.of("Quito", LocalDate.of(2021, 1, 1)));
  }

  @Test
  void aDeltaTableIsReadWithoutSpark() throws IOException {
    file("live.parquet", "SELECT 'a' k");
    file("uncommitted.parquet", "SELECT 'b' k");
    Project.write(
        stores.resolve("_delta_log/00000000000000000000.json"),
        """
        {"protocol":{"minReaderVersion":1,"minWriterVersion":2}}
        {"metaData":{"id":"t","format":{"provider":"parquet","options":{}},"partitionColumns":[],"configuration":{},"schemaString":"{'type':'struct','fields':[{'name':'k','type':'string','nullable':true,'metadata':{}}]}"}}
        {"add":{"path":"live.parquet","partitionValues":{},"size":SIZE,"modificationTime":0,"dataChange":true}}
        """
            .replace("'", "\\\"")
            .replace("SIZE", Long.toString(Files.size(stores.resolve("live.parquet")))));

    assertThat(dimensions.rows(STORES)).containsExactly("a");
  }

  private List<String> types(String... columns) {
    return Stream.of(columns).map(dimensions.types(STORES)::get).toList();
  }

  private void file(String name, String query) throws IOException {
    Files.createDirectories(stores.resolve(name).getParent());
    dimensions.parquet(query, "stores/" + name);
  }
}
