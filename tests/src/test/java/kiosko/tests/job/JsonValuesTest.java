package kiosko.tests.job;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static kiosko.core.text.Text.format;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kiosko.audit.check.SparkValues;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.pipeline.PipelineParser;
import kiosko.schemas.wire.RawRecord;
import kiosko.simulator.reference.ReferenceDecoder;
import kiosko.tests.fixture.DuckDb;
import kiosko.tests.fixture.Project;
import org.junit.jupiter.api.Test;

/** Both decoders against DuckDB's reading of the same JSON, as libraries and databases write it. */
class JsonValuesTest {
  private static final Pipeline PIPELINE =
      PipelineParser.parse(
          new Pipeline.Source(
              "p",
              """
              format: json
              id: id
              fields:
                id: long
                text: string
                amount: decimal(18,4)
                ratio: double
                day: date
                at: timestamp
                seconds: {type: timestamp, format: epoch_seconds}
                nanos: {type: timestamp, format: epoch_nanos}
                serial: {type: date, format: excel_serial}
              """,
              null));
  private static final List<String> ESCAPES =
      List.of(
          "a", " ", "é", "\\u00e9", "😀", "\\ud83d\\ude00", "\\\"", "\\\\", "\\/", "\\t", "N/A");
  private static final List<String> TIME_PATTERNS =
      List.of(
          "uuuu-MM-dd'T'HH:mm:ssXXX",
          "uuuu-MM-dd'T'HH:mm:ss.SSSxx",
          "uuuu-MM-dd HH:mm:ss.SSSSSSx",
          "uuuu-MM-dd'T'HH:mm:ss.SSSSSSSxxx",
          "uuuu-MM-dd HH:mm:ss.S 'UTC'",
          "uuuu-MM-dd HH:mm:ss",
          "uuuu-MM-dd");

  @Test
  void eachFieldIsWhatDuckDbReads() throws IOException {
    Random random = new Random(6);
    List<String> lines = IntStream.range(0, 3000).mapToObj(i -> line(i, random)).toList();
    Path file = Files.write(Project.scratch("json").resolve("orders.jsonl"), lines);

    List<String> expected =
        DuckDb.run(
            """
            SET TimeZone = 'UTC';
            SELECT id, text, amount::DECIMAL(18,4), ratio::DOUBLE, day::DATE - DATE '1970-01-01',
              epoch_us("at"::TIMESTAMPTZ), (seconds::DECIMAL(20,3) * 1000000)::BIGINT, nanos::BIGINT // 1000,
              DATE '1899-12-30' + serial::INT - DATE '1970-01-01'
            FROM read_json('FILE', columns = {id: 'BIGINT', text: 'VARCHAR', amount: 'VARCHAR',
              ratio: 'VARCHAR', day: 'VARCHAR', "at": 'VARCHAR', seconds: 'VARCHAR', nanos: 'VARCHAR',
              serial: 'VARCHAR'})"""
                .replace("FILE", file.toString()));

    JobDecoder job = new JobDecoder(PIPELINE, null);
    ReferenceDecoder audit = new ReferenceDecoder(PIPELINE, null, new SparkValues());
    assertThat(expected).hasSameSizeAs(lines);
    for (int i = 0; i < lines.size(); i++) {
      byte[] record = lines.get(i).getBytes(UTF_8);
      assertThat(text(job.decode(record))).as(lines.get(i)).isEqualTo(expected.get(i));
      assertThat(text(audit.order(RawRecord.ofValue(record)))).isEqualTo(expected.get(i));
    }
  }

  private static String text(Object[] row) {
    return Stream.of(row).map(String::valueOf).collect(joining("|"));
  }

  private static String line(int number, Random random) {
    BigDecimal amount = BigDecimal.valueOf(random.nextInt(), random.nextInt(5));
    ZonedDateTime time =
        Instant.ofEpochSecond(
                random.nextLong(10_000_000, 4_000_000_000L), random.nextInt(1_000_000_000))
            .atZone(ZoneOffset.ofTotalSeconds(random.nextInt(-44, 56) * 900));
    return format(
        "{\"id\":%s,\"text\":\"%s\",\"amount\":%s,\"ratio\":%s,\"day\":\"%s%s\",\"at\":\"%s\",\"seconds\":%s,\"nanos\":%d,\"serial\":%d}",
        any(random, number, "\"" + number + "\"", Long.MAX_VALUE - number),
        random.ints(4, 0, ESCAPES.size()).mapToObj(ESCAPES::get).collect(joining()),
        any(
            random,
            amount.toPlainString(),
            "\"" + amount + "\"",
            amount.doubleValue(),
            amount.doubleValue() / 10 * 10),
        any(random, random.nextGaussian() * 1e9, random.nextDouble() / 1e9, random.nextInt()),
        time.toLocalDate(),
        any(random, "", "T00:00:00.000Z", " 00:00:00"),
        DateTimeFormatter.ofPattern((String) any(random, TIME_PATTERNS.toArray())).format(time),
        any(random, time.toEpochSecond(), BigDecimal.valueOf(time.toInstant().toEpochMilli(), 3)),
        time.toEpochSecond() * 1_000_000_000 + time.getNano(),
        random.nextInt(61, 100_000));
  }

  private static Object any(Random random, Object... choices) {
    return choices[random.nextInt(choices.length)];
  }
}
