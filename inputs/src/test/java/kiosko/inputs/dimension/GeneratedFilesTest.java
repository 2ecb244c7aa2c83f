package kiosko.inputs.dimension;

import static java.util.stream.Collectors.joining;
import static kiosko.core.text.Text.format;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import kiosko.tests.fixture.DuckDb;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** DuckDB writes seeded tables and reads them back, and Kiosko must read the same values. */
class GeneratedFilesTest {
  private static final int ROWS = 2500;
  private static final String AS_TEXT = "#::VARCHAR";
  private static final String AS_NUMBER =
      "regexp_replace(#::VARCHAR, '\\.0*$|(\\.\\d*[1-9])0*$', '\\1')";
  private static final String AS_INSTANT =
      "regexp_replace(strftime(make_timestamp(epoch_us(#)), '%Y-%m-%dT%H:%M:%S.%f'), '\\.000000$|(\\.\\d{3})000$', '\\1') || 'Z'";

  /**
   * A column made from a random unsigned long, {@code #}; its type in a pipeline; and SQL that
   * prints it as {@link Dimensions#rows} does.
   */
  private record Kind(String made, String type, String printed) {}

  private static final List<Kind> KINDS =
      List.of(
          new Kind("md5(#::VARCHAR)::UUID", "string", AS_TEXT),
          new Kind("lpad((# % 1000)::VARCHAR, 5, '0')", "string", AS_TEXT),
          new Kind(
              "['a,b', 'say \"hi\"', 'x;y', 'año 😀', E'two\\nlines', 'NA'][1 + (# % 6)::INT]",
              "string", AS_TEXT),
          new Kind("# % 2 = 0", "boolean", AS_TEXT),
          new Kind("(# % 256)::UTINYINT", "int", AS_TEXT),
          new Kind("((# % 65536)::INT - 32768)::SMALLINT", "int", AS_TEXT),
          new Kind("(# % 4294967296)::UINTEGER", "long", AS_TEXT),
          new Kind("(#::HUGEINT - 9223372036854775808)::BIGINT", "long", AS_TEXT),
          new Kind("#", "decimal(20,0)", AS_TEXT),
          new Kind(
              "(((# % 2000000)::INT - 1000000) * 0.01)::DECIMAL(9,2)", "decimal(9,2)", AS_NUMBER),
          new Kind(
              "((# % 1000000000000)::BIGINT * -0.001)::DECIMAL(18,3)", "decimal(18,3)", AS_NUMBER),
          new Kind("(#::DECIMAL(20,0) * -0.0000001)::DECIMAL(38,7)", "decimal(38,7)", AS_NUMBER),
          new Kind("(# % 100000000)::DOUBLE / 64", "double", AS_NUMBER),
          new Kind("DATE '0001-01-01' + (# % 3652059)::INT", "date", AS_TEXT),
          new Kind("TIME '00:00:00' + to_seconds((# % 86400)::BIGINT)", "string", AS_TEXT),
          new Kind(
              "make_timestamp((# % 9000000000000000)::BIGINT - 4000000000000000)::TIMESTAMPTZ",
              "timestamp", AS_INSTANT));
  private static final List<String> UNUSED =
      List.of(
          "[i, 1]",
          "{'a': i, 'b': [uuid()]}",
          "to_days(i::INT)",
          "MAP {i: 'x'}",
          "NULL",
          "'nan'::DOUBLE",
          "'infinity'::DATE");

  private final Dimensions dimensions = new Dimensions();

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 4, 5, 6})
  void parquetAndCsvGiveDuckDbsValues(int seed) {
    Random random = new Random(seed);
    List<Kind> kinds = new ArrayList<>(KINDS);
    Collections.shuffle(kinds, random);
    List<String> columns = new ArrayList<>(List.of("i n"));
    for (int c = 0; c < kinds.size(); c++) {
      // Few values give a dictionary, and many a plain or a delta encoding.
      String number =
          format("hash(i %% %d, %d)", random.nextBoolean() ? 5 : ROWS, random.nextInt());
      columns.add(
          format(
              "if(hash(i, %d) %% 5 = 0, NULL, %s) c%d",
              random.nextInt(), kinds.get(c).made().replace("#", number), c));
      columns.add(UNUSED.get(random.nextInt(UNUSED.size())) + " unused" + c);
    }
    Collections.shuffle(columns, random);
    String table = format("SELECT %s FROM range(%d) t(i)", String.join(", ", columns), ROWS);
    dimensions.copy(
        table,
        "t.parquet",
        "FORMAT parquet, ROW_GROUP_SIZE 2048, PARQUET_VERSION V" + (1 + seed % 2));
    dimensions.copy(
        table,
        "t.csv",
        format(
            "DELIMITER '%s', NULLSTR '%s'",
            seed % 3 == 0 ? "\t" : ",", seed % 2 == 0 ? "\\N" : ""));
    List<String> expected =
        DuckDb.run(
            IntStream.range(0, kinds.size())
                .mapToObj(c -> kinds.get(c).printed().replace("#", "c" + c))
                .collect(
                    joining(
                        ", ",
                        "SELECT n, ",
                        " FROM '" + dimensions.folder.resolve("t.parquet") + "'")));
    String kept =
        IntStream.range(0, kinds.size())
            .mapToObj(c -> format("c%d: '%s?'", c, kinds.get(c).type()))
            .collect(joining(", ", ", join: {n: n}, columns: {", "}"));

    assertThat(expected).hasSize(ROWS);
    assertThat(dimensions.rows("path: t.parquet" + kept)).containsExactlyElementsOf(expected);
    assertThat(dimensions.rows("path: t.csv" + kept)).containsExactlyElementsOf(expected);
  }
}
