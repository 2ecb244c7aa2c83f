package kiosko.inputs.columnar;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Map;
import java.util.function.Consumer;
import kiosko.inputs.dimension.Dimensions;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.NanoTime;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.io.LocalOutputFile;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each of Parquet's logical types, in each physical form. */
class ParquetTypesTest {
  private static final String STORES = "path: stores.parquet, join: {k: k}";

  private final Dimensions dimensions = new Dimensions();

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      UUID 'f1111111-2222-4333-8444-555555555555'  | string        | f1111111-2222-4333-8444-555555555555
      '{"a": 1}'::JSON                             | string        | {"a": 1}
      'b'::ENUM('a', 'b')                          | string        | b
      '\\N'                                        | string        | \\N
      255::UTINYINT                                | int           | 255
      65535::USMALLINT                             | int           | 65535
      4294967295::UINTEGER                         | long          | 4294967295
      18446744073709551615::UBIGINT                | decimal(20,0) | 18446744073709551615
      (-128)::TINYINT                              | int           | -128
      0.1::FLOAT                                   | double        | 0.1
      (-12.5)::DECIMAL(4,1)                        | decimal(4,1)  | -12.5
      TIME '09:15:00.25'                           | string        | 09:15:00.25
      TIME '24:00:00'                              | string        | 24:00:00
      TIMETZ '09:15:00+00'                         | string        | 09:15:00Z
      DATE '1500-01-01'                            | date          | 1500-01-01
      TIMESTAMP_MS '2026-03-02 09:15:00.123'       | timestamp     | 2026-03-02T14:15:00.123Z
      TIMESTAMP '1969-12-31 09:15:00.123456'       | timestamp     | 1969-12-31T14:15:00.123456Z
      TIMESTAMP_NS '2026-03-02 09:15:00.123456'    | timestamp     | 2026-03-02T14:15:00.123456Z
      TIMESTAMPTZ '2026-03-02 09:15:00+00'         | timestamp     | 2026-03-02T09:15:00Z
      """)
  void whatDuckDbWritesIsKeptWithItsType(String value, String type, String expected) {
    dimensions.parquet("SELECT 'a' k, " + value + " v", "stores.parquet");

    assertThat(dimensions.rows(STORES)).containsExactly("a|" + expected);
    assertThat(dimensions.types(STORES)).containsEntry("v", type);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      int64 v (TIMESTAMP(MILLIS,true))               | 1500               | 1970-01-01T00:00:01.500Z
      int64 v (TIMESTAMP(NANOS,true))                | -1000              | 1969-12-31T23:59:59.999999Z
      int64 v (TIMESTAMP_MICROS)                     | 1                  | 1970-01-01T00:00:00.000001Z
      int96 v                                        | 3600000000000      | 1970-01-02T01:00:00Z
      int32 v (TIME(MILLIS,false))                   | 1500               | 00:00:01.5
      int64 v (TIME(NANOS,false))                    | 1                  | 00:00:00.000000001
      int32 v (UINT_32)                              | -1                 | 4294967295
      int64 v (DECIMAL(10,2))                        | -129900            | -1299
      binary v (DECIMAL(10,2))                       | ff38               | -2
      fixed_len_byte_array(3) v (DECIMAL(6,2))       | 0000c9             | 2.01
      binary v (DECIMAL(50,2))                       | 7b                 | 1.23
      fixed_len_byte_array(2) v (FLOAT16)            | 00c1               | -2.5
      fixed_len_byte_array(2) v (FLOAT16)            | 0002               | 0.000030517578125
      binary v (ENUM)                                | 6869               | hi
      int32 v (UNKNOWN)                              |                    | null
      """)
  void whatParquetJavaWritesIsKept(String column, String value, String expected)
      throws IOException {
    write("optional " + column + ";", Map.of(), row -> add(row, value));

    assertThat(dimensions.rows(STORES)).containsExactly("a|" + expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      INTERVAL 3 DAY     | an interval
      [1, 2]             | a list
      MAP {'a': 1}       | a map
      {'a': [1]}         | a struct
      '\\xFF'::BLOB      | not UTF-8
      """)
  void aColumnOfAnUnsupportedTypeMattersOnlyIfItIsNamed(String value, String cause) {
    dimensions.parquet("SELECT " + value + " odd, 'a' k, uuid() id, 'Norte' v", "stores.parquet");

    assertThat(dimensions.rows(STORES + ", columns: {v: string}")).containsExactly("a|Norte");
    assertThat(dimensions.types(STORES)).doesNotContainKey("odd");
    assertThat(dimensions.refusal(STORES + ", columns: {odd: string}")).contains("odd", cause);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "repeated int32 v;",
        "optional binary v (BSON);",
        "optional fixed_len_byte_array(12) v (INTERVAL);",
        "optional fixed_len_byte_array(5) v;",
        "optional group v (LIST) { repeated int32 array; }",
        "repeated group v { optional int32 a; }"
      })
  void aColumnInAnOlderOrRarerFormMattersOnlyIfItIsNamed(String column) throws IOException {
    write(column, Map.of(), row -> {});

    assertThat(dimensions.rows(STORES)).containsExactly("a");
    assertThat(dimensions.refusal(STORES + ", columns: {v: string}")).contains("its column v is");
  }

  @Test
  void aStructsMemberAndBytesThatAreTextAreReadIfNamed() {
    dimensions.parquet(
        "FROM (VALUES ('a', {'City': 'Lima', 'tags': [1]}, 'x'::BLOB), ('b', NULL, NULL)) t(k, address, raw)",
        "stores.parquet");

    assertThat(
            dimensions.rows(
                STORES
                    + ", columns: {city: {type: 'string?', from: address.city}, raw: 'string?'}"))
        .containsExactly("a|Lima|x", "b|null|null");
  }

  @ParameterizedTest
  @ValueSource(strings = {"DATE", "TIMESTAMP", "TIMESTAMPTZ", "TIMESTAMP_NS"})
  void infinityIsAnOpenEndAndNothingElse(String type) {
    dimensions.parquet(
        "SELECT 'a' k, '-infinity'::" + type + " AS since, 'infinity'::" + type + " AS until",
        "stores.parquet");

    assertThat(dimensions.rows(STORES + ", valid: {at: at, from: since, to: until}"))
        .containsExactly("a|null|null");
    assertThat(dimensions.refusal(STORES + ", valid: {at: at, from: until, to: since}"))
        .contains("until is \"infinity\"");
    assertThat(dimensions.refusal(STORES)).contains("since is \"-infinity\"", "type string");
  }

  @Test
  void sparkTwoAlwaysWroteTheLegacyCalendar() throws IOException {
    write(
        "optional int32 v (DATE);",
        Map.of("org.apache.spark.version", "2.4.8"),
        row -> row.add("v", -719_164));

    assertThat(dimensions.rows(STORES)).containsExactly("a|0001-01-01");
  }

  @Test
  void anExactNameWinsAndTwoLooseOnesAreRefused() throws IOException {
    write(
        "optional int32 Points; optional int32 points;",
        Map.of(),
        row -> row.append("Points", 9).append("points", 3));

    assertThat(dimensions.rows(STORES + ", columns: {big: {type: int, from: Points}, points: int}"))
        .containsExactly("a|9|3");
    assertThat(dimensions.refusal(STORES + ", columns: {POINTS: int}"))
        .contains("\"Points\" and \"points\"");
  }

  @ParameterizedTest
  @ValueSource(strings = {"uncompressed", "snappy", "gzip", "zstd", "lz4_raw"})
  void theCommonCodecsAreRead(String codec) {
    dimensions.copy("SELECT 'a' k, 1 v", "stores.parquet", "FORMAT parquet, COMPRESSION " + codec);

    assertThat(dimensions.rows(STORES)).containsExactly("a|1");
  }

  @Test
  void brotliIsRefusedWithTheFix() {
    dimensions.copy("SELECT 'a' k", "stores.parquet", "FORMAT parquet, COMPRESSION brotli");

    assertThat(dimensions.refusal(STORES)).contains("BROTLI", "Snappy");
  }

  private static void add(Group row, String value) {
    if (value != null) {
      switch (row.getType().getType("v").asPrimitiveType().getPrimitiveTypeName()) {
        case INT32 -> row.add("v", Integer.parseInt(value));
        case INT64 -> row.add("v", Long.parseLong(value));
        case INT96 -> row.add("v", new NanoTime(2_440_589, Long.parseLong(value)));
        default -> row.add("v", Binary.fromConstantByteArray(HexFormat.of().parseHex(value)));
      }
    }
  }

  /** Writes one row, whose key is a. */
  private void write(String columns, Map<String, String> footer, Consumer<Group> fill)
      throws IOException {
    MessageType schema =
        MessageTypeParser.parseMessageType(
            "message m { required binary k (STRING); " + columns + " }");
    Group row = new SimpleGroup(schema).append("k", "a");
    fill.accept(row);
    Path file = dimensions.folder.resolve("stores.parquet");
    try (ParquetWriter<Group> writer =
        ExampleParquetWriter.builder(new LocalOutputFile(file))
            .withType(schema)
            .withExtraMetaData(footer)
            .build()) {
      writer.write(row);
    }
  }
}
