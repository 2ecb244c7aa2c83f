package kiosko.schemas.wire;

import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static kiosko.core.text.Text.format;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Utf8;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Stream;
import kiosko.core.text.Utf8Text;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.pipeline.PipelineParser;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.Field;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The reader learns from each record, so each case runs many through one. */
class JsonReaderTest {
  private static final List<Field> FIELDS =
      PipelineParser.parse(
              new Pipeline.Source(
                  "p",
                  "format: json\nid: a\nfields: {a: string, c: {type: string, from: b.c}}",
                  null))
          .fields();
  private static final List<String> KEYS = List.of("a", "A", "b", "B ", "c", "x", "\\u0078", "é");
  private static final List<String> SCALARS =
      List.of(
          "1", "-0.50", "1e9999999999", "null", "true", "\"ñ\"", "\"\\q\"", "\"\"", "7", "\"s\"");

  @Property(seed = "1", tries = 20)
  void itGivesWhatATreeGivesWhateverTheOrderAndTheRepeatsOfKeys(@ForAll long seed) {
    Random random = new Random(seed);
    JsonReader reader = new JsonReader(FIELDS);
    JsonTree tree = new JsonTree(FIELDS);
    for (int i = 0; i < 500; i++) {
      byte[] json = object(random, 3).getBytes(UTF_8);

      assertThat(outcome(() -> read(reader, json)))
          .as(new String(json, UTF_8))
          .isEqualTo(outcome(() -> tree.values(json)));
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{'a':1,'x':[{'k':1},{'k':1,'k':2}]}",
        "{'x':1,'a':1,'\\u0078':2}",
        "{'a':1,'x':{'y':1e9999999999}}",
        "{'a':1} 2"
      })
  void whatItSkipsMustBeValidToo(String record) {
    JsonReader reader = new JsonReader(FIELDS);
    assertThat(read(reader, "{\"a\":1,\"x\":[{\"k\":1},{\"k\":1}]}".getBytes(UTF_8)))
        .containsExactly(BigDecimal.ONE, null);

    assertThatThrownBy(() -> read(reader, record.replace('\'', '"').getBytes(UTF_8)))
        .isInstanceOf(BadValueException.class);
  }

  @Test
  void aKeyThatOnlyUtf16CanSpellDoesNotFailTheRecordsAfterIt() {
    JsonReader reader = new JsonReader(FIELDS);
    byte[] next = "{\"a\":\"next\",\"x\":1}".getBytes(UTF_8);

    assertThat(read(reader, "{\"a\":\"first\",\"\\ud83d\":1}".getBytes(UTF_16LE)))
        .containsExactly("first", null);
    assertThat(List.of(read(reader, next)[0], read(reader, next)[0])).containsOnly("next");
  }

  @Test
  void keysThatNeverRepeatDoNotDisturbIt() {
    JsonReader reader = new JsonReader(FIELDS);
    for (int i = 0; i < 25_000; i++) {
      byte[] json = format("{\"x\":{\"k%d\":0},\"b\":{\"c\":%1$d}}", i).getBytes(UTF_8);
      assertThat(read(reader, json)[1]).isEqualTo(BigDecimal.valueOf(i));
    }
  }

  @Property(seed = "2", tries = 2000)
  void itsCheckOfUtf8AgreesWithGuavas(@ForAll long seed) {
    Random random = new Random(seed);
    byte[] text = "plain text, é € 😀 and more plain text ñ".getBytes(UTF_8);
    text[random.nextInt(text.length)] = (byte) random.nextInt();
    int start = random.nextInt(text.length);
    int end = random.nextInt(start, text.length + 1);

    assertThat(Utf8Text.isWellFormed(text, start, end))
        .isEqualTo(Utf8.isWellFormed(text, start, end - start));
  }

  private static Object[] read(JsonReader reader, byte[] json) {
    Object[] row = new Object[FIELDS.size()];
    reader.read(json, 0, json.length, row);
    return row;
  }

  private static Object outcome(Supplier<Object[]> values) {
    try {
      return Arrays.asList(values.get());
    } catch (BadValueException e) {
      return e.detail();
    }
  }

  private static String object(Random random, int depth) {
    return Stream.generate(
            () -> "\"" + KEYS.get(random.nextInt(KEYS.size())) + "\":" + value(random, depth - 1))
        .limit(random.nextInt(4))
        .collect(joining(",", "{", "}"));
  }

  private static String value(Random random, int depth) {
    return switch (depth == 0 ? 0 : random.nextInt(6)) {
      case 1, 2 -> object(random, depth);
      case 3 -> "[" + value(random, depth - 1) + "," + value(random, depth - 1) + "]";
      default -> SCALARS.get(random.nextInt(SCALARS.size()));
    };
  }
}
