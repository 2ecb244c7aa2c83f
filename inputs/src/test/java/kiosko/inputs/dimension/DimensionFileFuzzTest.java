package kiosko.inputs.dimension;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.zip.GZIPOutputStream;
import kiosko.core.failure.RefusedException;
import kiosko.schemas.pipeline.PipelineFile;
import kiosko.tests.fixture.Fuzz;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** From a file's bytes, through the parsers of its columns, to a checked dimension. */
class DimensionFileFuzzTest {
  private static final String TYPED =
      ", valid: {at: at, from: since, to: until, to_inclusive: true},"
          + " columns: {n: 'int?', price: 'decimal?', share: 'double?', day: 'date?', ok: 'boolean?'}";
  private static final String CSV =
      """
      k,since,until,n,price,share,day,ok
      a,-infinity,2026-03-01,1,"$1,299.00",1.5e3,25/03/2026,yes
      a,2026-03-02,infinity,NULL,(12.50),0.25,01/02/2026,f
      "b ""c""
      d",2026-03-25 09:15:00.5+01,,="007",\\N,,,
      """;
  private static final String SPREADSHEET =
      "\uFEFFPrices\r\nK;Since;Until;N;Price;Share;Day;OK;;\r\né;25.03.2026;;1.000;1.299,00 €;0,25-;25-Mar-26;1;;\r\n";
  private static final String JSON =
      """
      {"k": "a", "since": "2026-03-01", "until": null, "n": 1, "price": 12.50, "tags": [{"x": 1}]}
      {"k": "\\u00e9", "share": 1.5e3, "day": "25/03/2026", "ok": true, "price": "1.5"}
      """;
  private static final String CONNECT =
      """
      {"k": "a", "schema": {"type": "struct", "fields": [{"field": "after", "type": "struct", "fields": [{"field": "day", "type": "int32", "name": "io.debezium.time.Date"}]}]}, "payload": {"before": null, "op": "c", "after": {"day": 20000}}}
      """;

  @TempDir private Path folder;

  @ParameterizedTest
  @ValueSource(strings = {TYPED, ""})
  void csv(String keys) throws IOException {
    String unique = keys.isEmpty() ? CSV.replace("a,2026", "e,2026") : CSV;
    fuzz(
        "d.csv",
        keys,
        400,
        unique.getBytes(UTF_8),
        SPREADSHEET.getBytes(UTF_8),
        unique.getBytes(StandardCharsets.UTF_16));
  }

  @ParameterizedTest
  @ValueSource(strings = {TYPED, ""})
  void jsonLines(String keys) throws IOException {
    fuzz(
        "d.jsonl",
        keys,
        150,
        JSON.getBytes(UTF_8),
        JSON.getBytes(StandardCharsets.UTF_16),
        CONNECT.getBytes(UTF_8));
  }

  @Test
  void gzip() throws IOException {
    fuzz("d.csv.gz", TYPED, 50, gzipped(CSV));
    fuzz("d.jsonl.gz", TYPED, 50, gzipped(JSON));
  }

  private void fuzz(String name, String keys, int cases, byte[]... samples) throws IOException {
    PipelineFile pipeline =
        PipelineFile.load(
            Files.writeString(
                folder.resolve("pipeline.yaml"),
                "format: json\nfields: {k: string, at: timestamp}\nid: k\ndimensions: [{join: {k: k}, path: "
                    + name
                    + keys
                    + "}]"));
    new Fuzz(1, cases, RefusedException.class)
        .bytes(
            List.of(samples),
            bytes -> {
              Files.write(folder.resolve(name), bytes);
              LoadedPipeline.load(pipeline);
            });
  }

  private static byte[] gzipped(String text) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (GZIPOutputStream out = new GZIPOutputStream(bytes)) {
      out.write(text.getBytes(UTF_8));
    }
    return bytes.toByteArray();
  }
}
