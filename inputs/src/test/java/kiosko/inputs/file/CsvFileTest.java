package kiosko.inputs.file;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import kiosko.core.failure.RefusedException;
import kiosko.inputs.typing.FormatDetector;
import kiosko.schemas.pipeline.CsvSettings;
import kiosko.schemas.value.Conversion;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;
import kiosko.schemas.value.ValueType.Kind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class CsvFileTest {
  private static final List<Field> FIELDS =
      List.of(
          Field.required("sku", ValueType.STRING),
          Field.optional("Item Name", ValueType.STRING),
          Field.required("price", ValueType.decimal(10, 2)),
          Field.required("since", ValueType.of(Kind.DATE)));
  private static final String CLEAN =
      "sku,item_name,price,since\n007,Café,1299.00,2026-01-02\n7,,0.50,2026-03-25\n";
  private static final List<String> ROWS =
      List.of("[007, Café, 1299.00, 2026-01-02]", "[7, null, 0.50, 2026-03-25]");

  @TempDir Path folder;

  static Stream<String> savedOtherwise() {
    return Stream.of(
        CLEAN,
        "\uFEFF" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r").strip(),
        CLEAN.replace(',', ';').replace('.', ','),
        CLEAN.replace(',', '\t'),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("\n7", "\n\n,,,\n7") + "\n\n",
        "Price list, spring\n\nExported 2026\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(',', ';'),
        "Price list,,,\n" + CLEAN,
        CLEAN.replace("sku,item_name,price", "\"SKU\",Item Name,PRICE"),
        "since,note,price,item_name,sku\n2026-01-02,\"two\nlines\",1299,Café,007\n2026-03-25,,.5,,7\n",
        CLEAN.replace("1299.00", "\"$1,299.00 \""),
        CLEAN.replace("1299.00", "\"1.299,00 €\"").replace("0.50", "\"0,50 €\""),
        CLEAN.replace("2026-01-02", "1/2/2026").replace("2026-03-25", "3/25/2026"),
        CLEAN.replace("2026-01-02", "02.01.2026").replace("2026-03-25", "25.03.26"),
        CLEAN.replace("2026-01-02", "2-Jan-26").replace("2026-03-25", "\"March 25th, 2026\""),
        CLEAN.replace("2026-01-02", "2026/1/2 0:00").replace("2026-03-25", "20260325"));
  }

  @ParameterizedTest
  @MethodSource("savedOtherwise")
  void aFileAsPeopleSaveItGivesTheCleanFilesRows(String text) throws IOException {
    assertThat(read(text.getBytes(UTF_8), null, null)).isEqualTo(ROWS);
  }

  @Test
  void otherEncodingsAreKnownByTheirMarkOrTheirName() throws IOException {
    byte[] windows = CLEAN.getBytes(Charset.forName("windows-1252"));

    assertThat(read(("\uFEFF" + CLEAN).getBytes(StandardCharsets.UTF_16LE), null, null))
        .isEqualTo(ROWS);
    assertThat(read(windows, "windows-1252", null)).isEqualTo(ROWS);
    assertThatThrownBy(() -> read(windows, null, null))
        .hasMessageContainingAll("items.csv, line 2", "not UTF-8", "encoding: \"windows-1252\"");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      a,b,1,01/02/2026                  | line 2: since is "01/02/2026", which is 2026-02-01 with format: "d/M/yyyy" and 2026-01-02 with format: "M/d/yyyy"
      a,b,"1,299",2026-01-01            | line 2: price is "1,299", which is 1299 with decimal_mark: "." and 1.299 with decimal_mark: ","
      a,"b"c,1,2026-01-01               | line 2: Unexpected character after closing quote
      a,b,1,2026-01-01,x                | line 2: the row has 5 fields where the header has 4
      a,b,1                             | line 2: the row has 3 fields
      a,b,1,"2026-01-01                 | line 2: Unclosed quoted field
      a,b,1.234,2026-01-01              | line 2: price is "1.234", which does not fit the type decimal(10,2)
      a,b,12€50,2026-01-01              | line 2: price is "12€50"
      a,b,99¢,2026-01-01                | line 2: price is "99¢"
      a,b,1,26-03-02                    | line 2: since is "26-03-02"
      a,b,free,2026-01-01               | line 2: price is "free"
      a,b,1e999,2026-01-01              | line 2: price is
      a,b,1,2026-02-30                  | line 2: since is "2026-02-30"
      a,b,1,46023                       | line 2: since is "46023"
      ,b,1,2026-01-01                   | line 2: sku is required
      """)
  void whatIsAmbiguousOrBrokenIsRefusedWithItsLine(String row, String message) {
    assertThatThrownBy(
            () -> read(("sku,item_name,price,since\n" + row).getBytes(UTF_8), null, null))
        .isInstanceOf(RefusedException.class)
        .hasMessageContaining("items.csv, " + message);
  }

  @Test
  void aColumnSpelledTwoWaysIsRefused() {
    String mixed = CLEAN.replace("2026-01-02", "25/01/2026").replace("2026-03-25", "03/25/2026");

    assertThatThrownBy(() -> read(mixed.getBytes(UTF_8), null, null))
        .hasMessageContainingAll("line 3", "as line 2 spells it");
  }

  @Test
  void anUnquotedCommaInTheFirstRowOrASecondCurrencyIsRefused() {
    String comma = "sku,since,price,item_name\na,2026-01-01,1,299.00,\nb,2026-01-01,5,\n";
    String currencies = CLEAN.replace("1299.00", "$5").replace("0.50", "-€5");

    assertThatThrownBy(() -> read(comma.getBytes(UTF_8), null, null))
        .hasMessageContaining("line 2: the row has 5 fields");
    assertThatThrownBy(() -> read(currencies.getBytes(UTF_8), null, null))
        .hasMessageContainingAll("line 3", "two currencies");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {"\"1,200\",0.50", "1.200,\"0,50\""})
  void aNumberThatLeavesItsMarkOpenFollowsTheOtherColumns(String row) throws IOException {
    CsvSettings settings = CsvSettings.defaults(CsvSettings.Origin.PIPELINE);
    CsvFile file =
        new CsvFile(
            Files.writeString(folder.resolve("items.csv"), "units,price\n" + row),
            settings,
            List.of());
    List<Field> fields = List.of(Field.required("units", ValueType.of(Kind.INT)), FIELDS.get(2));

    assertThat(typed(file, fields, settings)).containsExactly("[1200, 0.50]");
  }

  @Test
  void theSettingSettlesWhatTheColumnCannot() throws IOException {
    byte[] thousands = "sku;item_name;price;since\na;b;1.299;2026-01-01\n".getBytes(UTF_8);

    assertThatThrownBy(() -> read(thousands, null, null)).hasMessageContaining("decimal_mark");
    assertThat(read(thousands, null, ",")).containsExactly("[a, b, 1299.00, 2026-01-01]");
  }

  @Test
  void aMissingColumnIsNamedWithTheNearestOne() {
    assertThatThrownBy(() -> read(CLEAN.replace("price", "prize").getBytes(UTF_8), null, null))
        .hasMessage("items.csv, line 1: the header has no column price. Did you mean prize?");
  }

  private List<String> read(byte[] bytes, String encoding, String decimalMark) throws IOException {
    CsvSettings settings = CsvSettings.of(encoding, null, decimalMark, CsvSettings.Origin.PIPELINE);
    CsvFile file =
        new CsvFile(Files.write(folder.resolve("items.csv"), bytes), settings, Field.names(FIELDS));
    return typed(file, FIELDS, settings);
  }

  private static List<String> typed(CsvFile file, List<Field> fields, CsvSettings settings) {
    List<Conversion> conversions =
        fields.stream().map(field -> new Conversion(field, ZoneOffset.UTC)).toList();
    try (Stream<RowFile.Line> lines =
        new FormatDetector(file, conversions, settings)
            .detectIn(file.read(fields))
            .parse(file.read(fields))) {
      return lines.map(line -> Arrays.toString(line.values())).toList();
    }
  }
}
