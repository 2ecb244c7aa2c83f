package kiosko.schemas.pipeline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpRequest;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import kiosko.core.failure.RefusedException;
import kiosko.schemas.avro.AvroSchemas;
import kiosko.schemas.registry.SchemaRegistry;
import kiosko.tests.fixture.Fuzz;
import org.apache.avro.Schema;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PipelineFuzzTest {
  private static final String SCHEMA =
      """
      {"type": "record", "name": "Sale", "fields": [
        {"name": "id", "type": "string"},
        {"name": "at", "type": {"type": "long", "logicalType": "timestamp-micros"}},
        {"name": "store", "default": null, "type": ["null", {"type": "record", "name": "Store", "fields": [
          {"name": "rent", "type": {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}},
          {"name": "kind", "type": {"type": "enum", "name": "Kind", "symbols": ["A", "B"]}}]}]}]}
      """;
  private static final List<String> PIPELINES =
      List.of(
          """
      topic: sales
      timezone: America/Bogota
      key_format: avro
      fields:
        id: {type: string, from: $key.id}
        kind: {type: "string?", from: $header.kind}
        store: {type: long, from: payload.store.id}
        at: {type: timestamp, format: dd/MM/yyyy HH:mm, timezone: UTC}
        total: {type: "decimal(10,2)", format: unscaled}
      items: {from: payload.lines, fields: {sku: string, units: "int?"}}
      id: [id]
      version: [at, kafka_offset]
      where: kind = 'sale'
      max_rejected: 1%
      history: 12h
      """,
          """
      format: confluent
      registry: http://localhost:8081/
      envelope: debezium
      fields: {id: long, lsn: {type: long, from: $source.lsn}}
      id: id
      dimensions:
        - {path: data/stores.csv, delimiter: tab, encoding: UTF-8, decimal_mark: ",", join: &on {id: ID}}
        - name: "pr\\u00e9cios"
          jdbc: {url: "jdbc:x:${DB}", user: ann, password: secret, query: select 1, timeout: 5s}
          join: *on
          valid: {at: at, from: since, to: until, format: epoch_days, to_inclusive: yes}
        - {topic: skus, join: {id: id}, columns: {name: string}, refresh: 1m, optional: true}
      columns:
        twice: |
          id * 2
      publish: {topic: out, format: avro, key: [id]}
      report: {units: twice}
      """,
          "schema: sale.avsc\nid: [id]\nfields: {id: string, rent: {type: decimal, from: store.rent}}");

  @Test
  void aPipelineThatIsAcceptedCanBeStoredAndReadAgain() {
    new Fuzz(1, 2000, RefusedException.class)
        .text(
            PIPELINES,
            yaml -> {
              Pipeline pipeline = parse(yaml, SCHEMA).pipeline();
              assertThat(assertDoesNotThrow(() -> PipelineParser.parse(pipeline.source())).fields())
                  .isEqualTo(pipeline.fields());
              assertThat(pipeline.conversions()).hasSameSizeAs(pipeline.fields());
            });
  }

  @Test
  void schemaFiles() {
    for (String yaml : List.of("schema: sale.avsc\nid: id", PIPELINES.get(2))) {
      new Fuzz(2, 1000, RefusedException.class)
          .text(List.of(SCHEMA), schema -> parse(yaml, schema));
    }
  }

  @Test
  void paths() {
    new Fuzz(3, 1000, RefusedException.class)
        .text(
            List.of("$key.a", "$header.b.c", "$timestamp", "a.B c.d", ".$key"),
            path ->
                parse(
                    "format: json\nid: a\nfields:\n  a:\n    type: long\n    from: " + path,
                    SCHEMA));
  }

  /** No request is sent. */
  @Test
  void aRegistryUrlThatIsAcceptedCanBeRequested() {
    new Fuzz(4, 2000, RefusedException.class)
        .text(
            List.of("http://localhost:8081/", "https://[::1]/apis/v7"),
            written -> {
              URI url = new RegistryUrl(written).resolve();
              SchemaRegistry unused = new SchemaRegistry(url, "orders", Map.of());
              assertThat(HttpRequest.newBuilder(url).build().uri().getPort()).isLessThan(1 << 16);
            });
  }

  @Test
  void variables() {
    new Fuzz(5, 1000, RefusedException.class).text(List.of("a${PATH}$1\\{b}"), Variables::expand);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      schema: "a\\0"                                        | line 3
      topic: "\\UFFFFFFFF"                                  | not valid YAML
      dimensions: [{path: "a\\0", join: {a: a}}]            | line 3
      dimensions: [{path: a, join: {a: a}, delimiter: 😀}]  | one character
      dimensions: [{path: a, join: {a: a}, encoding: _x}]   | _x is not an encoding
      """)
  void aMistakeIsExplained(String line, String message, @TempDir Path folder) throws IOException {
    Path file = Files.writeString(folder.resolve("p.yaml"), "id: a\nfields: {a: int}\n" + line);

    assertThatThrownBy(() -> PipelineFile.load(file))
        .isInstanceOf(RefusedException.class)
        .hasMessageContaining(message);
  }

  /** Executors get the schema as text, in which a name can stand for only one record. */
  @Test
  void pathsThatJoinToTheSameNameImplyDifferentRecords() {
    Schema schema =
        parse(
                "id: x\nfields: {x: {type: int, from: a.b.x}, y: {type: string, from: a_b.y}}",
                SCHEMA)
            .pipeline()
            .avroSchema();

    assertThat(AvroSchemas.parse(schema.toString())).isEqualTo(schema);
  }

  private static PipelineFile parse(String yaml, String schema) {
    // SnakeYAML copies its buffer for each kilobyte of a scalar, which is not under test.
    String start = yaml.substring(0, Math.min(yaml.length(), 64 << 10));
    return PipelineParser.parse(Path.of("p.yaml"), start, name -> schema);
  }
}
