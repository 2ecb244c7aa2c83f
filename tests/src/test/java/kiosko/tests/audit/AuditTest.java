package kiosko.tests.audit;

import static kiosko.tests.fixture.Orders.garbage;
import static kiosko.tests.fixture.Orders.order;
import static kiosko.tests.fixture.Orders.orderAt;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.reflect.Reflection;
import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import kiosko.producer.generate.Catalog;
import kiosko.producer.generate.DataSet;
import kiosko.producer.generate.Dirt;
import kiosko.producer.generate.RecordEmitter;
import kiosko.producer.generate.Shard;
import kiosko.producer.send.GeneratedSource;
import kiosko.producer.send.RecordSource;
import kiosko.schemas.outcome.Counts;
import kiosko.schemas.pipeline.PipelineFile;
import kiosko.simulator.verdict.Finding;
import kiosko.simulator.verdict.Verdict;
import kiosko.tables.commit.PinnedTables;
import kiosko.tables.snapshot.DimensionSnapshot;
import kiosko.tables.snapshot.SnapshotStore;
import kiosko.tests.fixture.Cli;
import kiosko.tests.fixture.DuckDb;
import kiosko.tests.fixture.Shop;
import kiosko.tests.fixture.TestKafka;
import kiosko.tests.fixture.TestSpark;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each test damages the files themselves, so that only the audit's own checks can notice. */
class AuditTest {
  private static Shop shop;
  private static Path enrichedFile;
  private static Path rejectedFile;
  private static byte[] enrichedBytes;
  private static byte[] rejectedBytes;

  @BeforeAll
  static void enrich() throws IOException {
    shop = new Shop(1);
    shop.send(order("a"), order("b"), order("c"), order("a"), garbage(), orderAt("d", "S09"));
    shop.enrich();
    PinnedTables tables = PinnedTables.require(shop.out);
    enrichedFile = shop.enriched.resolve(tables.enriched().files().get(0).path());
    rejectedFile = shop.rejected.resolve(tables.rejected().files().get(0).path());
    enrichedBytes = Files.readAllBytes(enrichedFile);
    rejectedBytes = Files.readAllBytes(rejectedFile);
  }

  @AfterEach
  void restore() throws IOException {
    Files.write(enrichedFile, enrichedBytes);
    Files.write(rejectedFile, rejectedBytes);
  }

  @Test
  void findsNoRowWrongWhenAnotherEngineWritesTheSameRows() throws IOException {
    DuckDb.rewrite(enrichedFile, "FROM t ORDER BY order_id DESC");
    DuckDb.rewrite(rejectedFile, "FROM t");

    Verdict verdict = shop.verify();
    assertThat(verdict.counts()).isEqualTo(new Counts(3, 1, 1, 1, 0));
    assertThat(verdict.examples()).isEmpty();
    assertThat(verdict.caveats().damage()).hasSize(2);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '"',
      textBlock =
          """
      FROM t WHERE order_id <> 'b'                                                             ; 1; 0; 0; b
      FROM t UNION ALL FROM t WHERE order_id = 'b'                                             ; 0; 1; 0; b
      FROM t WHERE order_id <> 'b' UNION ALL FROM t WHERE order_id = 'c'                       ; 1; 1; 0; b
      SELECT * REPLACE (if(order_id = 'b', 8, franchise_id) AS franchise_id) FROM t            ; 0; 0; 1; b
      SELECT * REPLACE (if(order_id = 'b', 3, quantity) AS quantity) FROM t                    ; 0; 0; 1; b
      SELECT * REPLACE (if(order_id = 'c', 'Cali', city) AS city) FROM t                       ; 0; 0; 1; c
      SELECT * REPLACE (if(order_id = 'c', unit_price, revenue) AS revenue) FROM t             ; 0; 0; 1; c
      SELECT * REPLACE (if(order_id = 'c', 9, dimensions_version) AS dimensions_version) FROM t; 0; 0; 1; c
      SELECT * REPLACE (if(order_id = 'c', 99, kafka_offset) AS kafka_offset) FROM t           ; 1; 0; 1; c
      """)
  void failsOnAnEnrichedRowRemovedDoubledOrAltered(
      String damage, long missing, long doubled, long wrong, String firstNamed) throws IOException {
    DuckDb.rewrite(enrichedFile, damage);

    Verdict verdict = shop.verify();
    assertThat(verdict.ok()).isFalse();
    assertThat(List.of(verdict.missing(), verdict.doubled(), verdict.wrong()))
        .containsExactly(missing, doubled, wrong);
    assertThat(verdict.examples().get(0).order()).isEqualTo(firstNamed);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '"',
      textBlock =
          """
      FROM t WHERE reason <> 'malformed'                                                  ; in neither table
      SELECT * REPLACE (if(reason = 'malformed', 'x'::BLOB, value) AS value) FROM t       ; differs from its record
      SELECT * REPLACE (if(reason = 'unmatched', 'malformed', reason) AS reason) FROM t   ; is rejected as malformed, but it is unmatched
      SELECT * REPLACE (if(reason = 'duplicate', 'unmatched', reason) AS reason) FROM t   ; but it is a valid order
      SELECT * REPLACE (if(reason = 'duplicate', 'conflict', reason) AS reason) FROM t    ; no earlier enriched order bears that out
      """)
  void failsOnARejectThatIsMissingAlteredOrUnjustified(String damage, String problem)
      throws IOException {
    DuckDb.rewrite(rejectedFile, damage);

    assertThat(shop.verify().examples())
        .singleElement()
        .extracting(Finding::problem)
        .asString()
        .contains(problem);
  }

  @Test
  void failsWhenADuplicateWasEnrichedThoughEveryRecordHasOneRow() throws IOException {
    DuckDb.rewrite(
        enrichedFile,
        "FROM t UNION ALL SELECT * REPLACE (3::BIGINT AS kafka_offset) FROM t WHERE order_id = 'a'");
    DuckDb.rewrite(rejectedFile, "FROM t WHERE reason <> 'duplicate'");

    assertThat(shop.verify().examples())
        .map(Finding::toString)
        .containsExactly("doubled: a (partition 0, offset 3) has an id that was already enriched");
  }

  @Test
  void namesTheRowsOfAFileThatIsGone() throws IOException {
    Files.delete(enrichedFile);

    assertThat(shop.verify().missing()).isEqualTo(3);
  }

  @Test
  void neverPassesRecordsThatTheJobHasNotRead() {
    try (Shop behind = new Shop()) {
      behind.send(order("a"));
      assertThat(behind.verify().pending()).isEqualTo(1);
      behind.enrich();
      behind.send(order("b"), order("c"));

      Cli.Result result =
          Cli.call(
                  "verify",
                  "--json",
                  "--out",
                  behind.out,
                  "--bootstrap-server",
                  TestKafka.connection())
              .expect(1);
      assertThat(result.out())
          .contains(
              "\"ok\":false,\"records\":3,\"enriched\":1,",
              "\"pending\":2,\"missing\":0,\"doubled\":0,\"wrong\":0");
    }
  }

  @Test
  void noticesALostRowEvenOnceItsRecordHasExpired() throws IOException {
    try (Shop old = new Shop(1)) {
      old.send(order("a"), order("b"));
      old.enrich();
      TestKafka.deleteRecordsBefore(old.topic, 0, 2);
      DuckDb.rewrite(
          old.enriched.resolve(PinnedTables.require(old.out).enriched().files().get(0).path()),
          "FROM t LIMIT 1");

      assertThat(old.verify().missing()).isEqualTo(1);
    }
  }

  @Test
  void failsWhenAnotherWriterChangedRowsThatCanNoLongerBeCompared() {
    try (Shop old = new Shop(1)) {
      old.send(order("a"));
      old.enrich();
      TestKafka.deleteRecordsBefore(old.topic, 0, 1);
      TestSpark.onDelta(old.enriched, "UPDATE %s SET franchise_id = 8");

      assertThat(old.verify().ok()).isFalse();
    }
  }

  @Test
  void failsOnAnUnmatchedOrderThatWasNotRetriedAfterADimensionChange() throws IOException {
    try (Shop changed = new Shop(1)) {
      changed.send(orderAt("a", "S09"));
      changed.enrich();
      changed.addStore("S08");
      changed.enrich();
      DuckDb.rewrite(
          changed.rejected.resolve(
              PinnedTables.require(changed.out).rejected().files().get(0).path()),
          "SELECT * REPLACE (1 AS dimensions_version) FROM t");
      assertThat(changed.verify().examples()).as("while it still has no store").isEmpty();
      SnapshotStore snapshots = new SnapshotStore(changed.out);
      changed.addStore("S09");
      snapshots.writeAfter(
          snapshots.read(1), DimensionSnapshot.load(PipelineFile.load(changed.pipeline), null));

      assertThat(changed.verify().examples()).singleElement().asString().contains("not retried");
    }
  }

  @Test
  void failsOnAGeneratedTopicThatLacksAnOrderOfItsSeed() {
    GeneratedSource whole =
        new GeneratedSource(DataSet.of(42, Catalog.KIOSKO, Dirt.NONE), 10, Shard.WHOLE, null);
    AtomicInteger emitted = new AtomicInteger();
    RecordEmitter nowhere = proxy(RecordEmitter.class, (self, method, arguments) -> null);
    RecordSource lossy =
        proxy(
            RecordSource.class,
            (self, method, arguments) ->
                method.invoke(
                    whole,
                    method.getName().equals("emitNext") && emitted.getAndIncrement() == 4
                        ? new Object[] {nowhere}
                        : arguments));
    try (Shop generated = new Shop()) {
      generated.produce(lossy);
      generated.enrich();

      Verdict verdict = generated.verify();
      assertThat(verdict.missing()).isEqualTo(1);
      assertThat(verdict.seed().firstAbsent()).containsExactly("ORD-42-00000004");
    }
  }

  private static <T> T proxy(Class<T> type, InvocationHandler handler) {
    return Reflection.newProxy(type, handler);
  }
}
