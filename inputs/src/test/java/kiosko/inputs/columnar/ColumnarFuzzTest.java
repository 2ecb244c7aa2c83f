package kiosko.inputs.columnar;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.reflect.Reflection;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.DateTimeException;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import kiosko.core.failure.RefusedException;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.Conversion;
import kiosko.schemas.value.Field;
import kiosko.tests.fixture.Fuzz;
import org.apache.parquet.column.ColumnReader;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.MessageTypeParser;
import org.apache.parquet.schema.PrimitiveType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What Kiosko itself decodes of a Parquet folder. Pages and footers are parquet-java's. */
class ColumnarFuzzTest {
  private static final String COLUMNS =
      """
      message m {
        optional int96 a; optional int32 b (DATE); optional int64 c (TIMESTAMP(MILLIS,true));
        optional int64 d (TIMESTAMP(MICROS,true)); optional int64 e (TIMESTAMP(NANOS,false));
        optional int32 f (TIME(MILLIS,false)); optional int64 g (TIME(MICROS,true));
        optional binary h (DECIMAL(10,2)); optional int64 i (DECIMAL(18,18));
        optional binary j (DECIMAL(999999999,999999999)); optional binary k (STRING);
        optional fixed_len_byte_array(16) l (UUID); optional fixed_len_byte_array(2) m (FLOAT16);
        optional int64 n (UINT_64); optional int64 o (TIMESTAMP(MILLIS,false));
      }
      """;
  private static final Map<String, String> LEGACY =
      Map.of("org.apache.spark.version", "2.4.8", "org.apache.spark.timeZone", "America/Bogota");

  @TempDir private Path folder;

  /** {@link ParquetFile} turns these three errors into one that names the row. */
  @Test
  void aValueIsDecodedOrRefused() {
    List<PrimitiveType> columns =
        MessageTypeParser.parseMessageType(COLUMNS).getFields().stream()
            .map(column -> column.asPrimitiveType())
            .toList();
    for (PrimitiveType column : columns) {
      ValueDecoder decoder = requireNonNull(ValueDecoder.of(column, LEGACY));
      Conversion conversion =
          new Conversion(Field.optional("v", requireNonNull(decoder.type())), ZoneOffset.UTC);
      Fuzz fuzz =
          new Fuzz(
              1, 300, BadValueException.class, ArithmeticException.class, DateTimeException.class);
      byte[] sample = {0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 37, 0};
      fuzz.bytes(
          List.of(sample),
          bytes -> {
            Object value = decoder.read().apply(readerOf(column, bytes));
            // The sample is valid Parquet for every column, but is out of range for some fields.
            if (!Arrays.equals(bytes, sample)) {
              conversion.applyNullable(value);
            }
          });
    }
  }

  @Test
  void aPartitionFolderGivesValuesOfItsTypeOrIsRefused() {
    new Fuzz(2, 3000, RefusedException.class)
        .text(
            List.of(
                "zip=02134/n=-7",
                "a%20b=caf%C3%A9+100%",
                "at=2026-03-02 09%3A15%3A00/d=2026-03-02/x=1.5"),
            text -> {
              Path file = Path.of(folder + "/" + text.replace('\0', '_') + "/part.parquet");
              for (String value : PartitionFolders.values(folder, file, "").values()) {
                PartitionFolders.type(Collections.singletonList(String.valueOf(value)));
              }
            });
  }

  @Test
  void sparksSinkLogNamesFilesOrIsRefused() {
    new Fuzz(3, 1000, IOException.class)
        .bytes(
            List.of(
                """
                v1
                {"path":"file:///out/a=b%20c/part-0.parquet","size":1,"action":"add"}
                {"path":"s3a://bucket/part-1.parquet"}
                """
                    .getBytes(UTF_8)),
            bytes ->
                assertThat(SparkSinkLog.fileNames(Files.write(folder.resolve("0"), bytes)))
                    .doesNotContain(""));
  }

  @Test
  void aFolderIsTimestampsOnlyIfTheyExist() {
    assertThat(PartitionFolders.type(List.of("2026-03-02 09:15:00.5"))).hasToString("timestamp");
    assertThat(PartitionFolders.type(List.of("2026-13-45 09:15:00"))).hasToString("string");
  }

  @Test
  void aFolderWhoseEscapesAreNotUtf8IsRefused() {
    assertThatThrownBy(() -> PartitionFolders.values(folder, folder.resolve("k=caf%E9/p"), ""))
        .hasMessageContainingAll("k=caf%E9", "not UTF-8");
  }

  private static ColumnReader readerOf(PrimitiveType column, byte[] bytes) {
    int length =
        switch (column.getPrimitiveTypeName()) {
          case INT96 -> 12;
          case FIXED_LEN_BYTE_ARRAY -> column.getTypeLength();
          default -> bytes.length;
        };
    ByteBuffer number = ByteBuffer.wrap(Arrays.copyOf(bytes, Long.BYTES));
    Map<String, Object> values =
        Map.of(
            "getInteger", number.getInt(0),
            "getLong", number.getLong(0),
            "getBinary", Binary.fromConstantByteArray(Arrays.copyOf(bytes, length)));
    return Reflection.newProxy(
        ColumnReader.class, (proxy, method, arguments) -> values.get(method.getName()));
  }
}
