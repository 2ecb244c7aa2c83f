package kiosko.audit.check;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import kiosko.core.kafka.KafkaConnection;
import kiosko.inputs.dimension.LoadedPipeline;
import kiosko.schemas.pipeline.PipelineFile;
import kiosko.schemas.wire.JsonTree;
import kiosko.schemas.wire.RawRecord;
import kiosko.simulator.reference.ReferenceJoin;
import kiosko.simulator.reference.ReferenceModel;
import kiosko.simulator.reference.ValueForm;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The reference model must give the same answers in Spark's values as in plain Java's. */
class SparkValuesTest {
  private static final ValueForm SPARK = new SparkValues();

  @TempDir private Path folder;

  @Test
  void anIdOfAnyTypeIsSpeltTheSameInBothForms() throws IOException {
    LoadedPipeline loaded =
        load(
            """
            format: json
            fields: {s: string, i: int, l: long, d: double, small: "decimal(18,4)",
              big: "decimal(38,10)", b: boolean, day: date, at: timestamp}
            id: [s, i, l, d, small, big, b, day, at]
            """);
    ReferenceModel java = model(loaded, ValueForm.JAVA);
    ReferenceModel spark = model(loaded, SPARK);
    Random random = new Random(1);
    for (int i = 0; i < 500; i++) {
      Instant at = Instant.ofEpochSecond(random.nextInt(), random.nextInt(1_000_000) * 1000L);
      byte[] record =
          JsonTree.MAPPER.writeValueAsBytes(
              Map.of(
                  "s", " é😀" + i,
                  "i", random.nextInt(),
                  "l", random.nextLong(),
                  "d", i == 0 ? -0.0 : random.nextGaussian() * Math.pow(10, random.nextInt(20)),
                  "small", BigDecimal.valueOf(i * (long) random.nextInt(), random.nextInt(5)),
                  "big", BigDecimal.valueOf(i == 0 ? 0 : random.nextLong(), random.nextInt(11)),
                  "b", random.nextBoolean(),
                  "day", LocalDate.ofEpochDay(random.nextInt(-99_999, 99_999)).toString(),
                  "at", at.toString()));

      assertThat(java.idOf(java.newDecoder().require(RawRecord.ofValue(record)).rows().get(0)))
          .hasSize(9)
          .isEqualTo(
              spark.idOf(spark.newDecoder().require(RawRecord.ofValue(record)).rows().get(0)));
    }
  }

  @Test
  void paddedKeysDecimalKeysAndHistoryJoinTheSameInBothForms() throws IOException {
    Files.writeString(
        folder.resolve("prices.csv"),
        """
        sku,size,since,until,price
        A,1.5,,2024-03-01,10
        A,1.50,2024-03-01,,11
        B,2,,,12
        """);
    LoadedPipeline loaded =
        load(
            """
            format: json
            fields: {n: int, sku: string, size: "decimal(6,2)", day: "date?"}
            id: n
            dimensions:
              - path: prices.csv
                join: {sku: sku, size: size}
                valid: {at: day, from: since, to: until}
                columns: {price: int}
            """);
    Map<String, String> prices =
        Map.of(
            "'sku':'A','size':1.5,'day':'2024-02-29'", "10",
            "'sku':'\u00A0A ','size':'1.500','day':'2024-03-01'", "11",
            "'sku':'A','size':1.5", "null",
            "'sku':'B','size':2.0", "12",
            "'sku':'B','size':2.01", "null");

    for (ValueForm form : List.of(ValueForm.JAVA, SPARK)) {
      ReferenceModel model = model(loaded, form);
      prices.forEach(
          (fields, price) -> {
            byte[] record = ("{'n':1," + fields + "}").replace('\'', '"').getBytes(UTF_8);
            Object[] row =
                Arrays.copyOf(
                    model.newDecoder().require(RawRecord.ofValue(record)).rows().get(0), 5);

            assertThat(ReferenceJoin.joinAll(model.joins(), row, 1, miss -> {}))
                .as(fields)
                .isEqualTo(!price.equals("null"));
            assertThat(String.valueOf(row[4])).as(fields).isEqualTo(price);
          });
    }
  }

  private LoadedPipeline load(String yaml) throws IOException {
    Path file = Files.writeString(folder.resolve("pipeline.yaml"), yaml);
    return LoadedPipeline.load(PipelineFile.load(file));
  }

  private static ReferenceModel model(LoadedPipeline loaded, ValueForm form) {
    return new ReferenceModel(loaded, KafkaConnection.to("127.0.0.1:9092"), "orders", form);
  }
}
