package kiosko.producer;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.primitives.Bytes;
import com.google.common.primitives.Longs;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import kiosko.core.failure.RefusedException;
import kiosko.producer.generate.Shard;
import kiosko.producer.rate.RateProfile;
import kiosko.producer.replay.OrderFile;
import kiosko.schemas.pipeline.CsvSettings;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.pipeline.PipelineFile;
import kiosko.tests.fixture.Fuzz;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ProducerFuzzTest {
  private static final String FIELDS =
      """
      fields:
        id: string
        code: 'string?'
        units: 'int?'
        total: 'decimal(10,2)'
        at: timestamp
        day: {type: 'date?', format: epoch_days}
      id: id
      """;
  private static final String SCHEMA =
      """
      {"type": "record", "name": "Order", "fields": [
        {"name": "id", "type": "string"},
        {"name": "code", "type": ["null", {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}]},
        {"name": "units", "type": ["null", "long"]},
        {"name": "total", "type": "float"},
        {"name": "at", "type": {"type": "long", "logicalType": "timestamp-millis"}},
        {"name": "day", "type": ["null", "int"]}]}
      """;
  private static final String CSV =
      "id,code,units,total,at,day\nA1,1e2,1,10.00,2026-03-02 09:15,20000\nA2,7,,20.50,3/25/2026 1:30 PM,\n";
  private static final String JSON =
      "{\"id\": \"A1\", \"code\": \"1e2\", \"units\": 1, \"total\": 10.5, \"at\": \"2026-03-02T09:15:00Z\", \"day\": 20000}\n";

  @TempDir private Path folder;

  @ParameterizedTest
  @ValueSource(strings = {"json", "avro", "avro\nschema: order.avsc"})
  void aFileOfOrdersIsEncodedOrRefused(String wireFormat) throws IOException {
    Files.writeString(folder.resolve("order.avsc"), SCHEMA);
    Pipeline pipeline =
        PipelineFile.load(
                Files.writeString(
                    folder.resolve("pipeline.yaml"), FIELDS + "format: " + wireFormat))
            .pipeline();
    new Fuzz(1, 300, RefusedException.class)
        .text(List.of(CSV), text -> open("o.csv", text, pipeline));
    new Fuzz(2, 80, RefusedException.class)
        .text(List.of(JSON), text -> open("o.jsonl", text, pipeline));
  }

  @Test
  void aShardIsParsedOrRefused() {
    new Fuzz(3, 2000, IllegalArgumentException.class)
        .text(
            List.of("2/4", "9999/9999"),
            text -> assertThat(Shard.parse(text).shareOf(9999)).isPositive());
  }

  /** The command line gives a rate as a whole number, and a period in milliseconds. */
  @Test
  void aRateProfileGivesTimesOrIsRefused() {
    new Fuzz(4, 2000, RefusedException.class)
        .bytes(
            List.of(Bytes.concat(Longs.toByteArray(250), Longs.toByteArray(60_000))),
            bytes -> {
              ByteBuffer numbers = ByteBuffer.wrap(Arrays.copyOf(bytes, 2 * Long.BYTES));
              for (RateProfile.Shape shape : RateProfile.Shape.values()) {
                RateProfile profile =
                    new RateProfile(
                        (double) numbers.getLong(0), shape, numbers.getLong(Long.BYTES) / 1000.0);
                assertThat(profile.dueBy(1)).isFinite().isNotNegative();
                assertThat(profile.secondsUntil(1000)).isFinite().isNotNegative();
              }
            });
  }

  private void open(String name, String text, Pipeline pipeline) throws IOException {
    OrderFile orders =
        new OrderFile(
            Files.writeString(folder.resolve(name), text),
            pipeline,
            CsvSettings.defaults(CsvSettings.Origin.COMMAND_LINE));
    assertThat(orders.size()).isPositive();
  }
}
