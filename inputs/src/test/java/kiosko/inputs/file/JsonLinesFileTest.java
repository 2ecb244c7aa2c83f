package kiosko.inputs.file;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import kiosko.core.Limits;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;
import kiosko.tests.fixture.Project;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JsonLinesFileTest {
  private static final List<Field> FIELDS = List.of(Field.required("n", ValueType.STRING));
  private static final int LINES = 30_000;

  private final Path file = Project.scratch("lines").resolve("orders.jsonl");

  @ParameterizedTest
  @CsvSource({"UTF-8,false", "UTF-8,true", "UTF-16LE,true", "UTF-16BE,true"})
  void manyBlocksComeInOrderWithTheirLineNumbers(Charset charset, boolean marked)
      throws IOException {
    Files.writeString(file, (marked ? "\uFEFF" : "") + lines(), charset);

    try (Stream<RowFile.Line> rows = new JsonLinesFile(file).read(FIELDS)) {
      assertThat(rows.map(row -> row.number() + " " + row.values()[0]).toList())
          .isEqualTo(IntStream.range(0, LINES).mapToObj(i -> (2 * i + 1) + " é😀" + i).toList());
    }
  }

  @Test
  void aBadLineIsRefusedOnlyAfterAllBeforeIt() throws IOException {
    Files.writeString(file, lines() + "{\"n\":\n" + lines());
    AtomicInteger read = new AtomicInteger();

    try (Stream<RowFile.Line> rows = new JsonLinesFile(file).read(FIELDS)) {
      assertThatThrownBy(() -> rows.forEach(row -> read.incrementAndGet()))
          .hasMessageContaining(
              "orders.jsonl, line " + (2 * LINES + 1) + ": this is not valid JSON");
    }
    assertThat(read).hasValue(LINES);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "{};{\"n\":\"é\"}|line 2: it is not UTF-8 text",
        "[;{};]|line 1: this starts an array"
      })
  void aRefusalNamesItsCause(String lines, String cause) throws IOException {
    Files.writeString(file, lines.replace(';', '\n'), ISO_8859_1);

    try (Stream<RowFile.Line> rows = new JsonLinesFile(file).read(FIELDS)) {
      assertThatThrownBy(rows::toList).hasMessageContaining(cause);
    }
  }

  @Test
  void aGzippedFileWithoutTheExtensionIsToldSo() throws IOException {
    try (var zipped = new GZIPOutputStream(Files.newOutputStream(file))) {
      zipped.write("{}".getBytes(ISO_8859_1));
    }
    try (Stream<RowFile.Line> rows = new JsonLinesFile(file).read(FIELDS)) {
      assertThatThrownBy(rows::toList).hasMessageContaining("it is gzipped");
    }
  }

  @Test
  void aLineMayBeAsLongAsARecordAndNoLonger() throws IOException {
    String longest = "{" + " ".repeat(Limits.MAX_RECORD_BYTES - 2) + "}";
    Files.writeString(file, longest + "\n" + longest + " \n");

    try (Stream<RowFile.Line> rows = new JsonLinesFile(file).read(FIELDS)) {
      assertThatThrownBy(rows::toList)
          .hasMessageContaining("line 2: it has more than 8,388,608 bytes");
    }
  }

  private static String lines() {
    return IntStream.range(0, LINES)
        .mapToObj(i -> "{\"n\":\"é😀" + i + "\",\"note\":\"" + "x".repeat(100) + "\"}\r\n \n")
        .collect(joining());
  }
}
