package kiosko.tests.job;

import static kiosko.tests.fixture.Orders.garbage;
import static kiosko.tests.fixture.Orders.order;
import static kiosko.tests.fixture.Orders.orderAt;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;
import kiosko.core.failure.RefusedException;
import kiosko.core.failure.RunFailedException;
import kiosko.core.time.StopSignal;
import kiosko.schemas.outcome.Counts;
import kiosko.tables.commit.CommitPoint;
import kiosko.tests.fixture.Cli;
import kiosko.tests.fixture.DuckDb;
import kiosko.tests.fixture.Project;
import kiosko.tests.fixture.Shop;
import kiosko.tests.fixture.TestKafka;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

class RecoveryTest {
  @AutoClose private final Shop shop = new Shop();

  /** What happens to the stores while the job is down. */
  enum Meanwhile {
    NOTHING,
    STORE_ADDED,
    STORE_REMOVED
  }

  static Stream<Arguments> crashes() {
    return Stream.of(CommitPoint.values())
        .flatMap(
            point ->
                Stream.of(Meanwhile.values()).map(meanwhile -> Arguments.of(point, meanwhile)));
  }

  @ParameterizedTest
  @MethodSource("crashes")
  void everyRecordIsStoredOnceAfterACrashInACommit(CommitPoint point, Meanwhile meanwhile) {
    shop.send(order("a"), orderAt("b", "S02"), orderAt("c", "S09"), order("a"), garbage());
    shop.crashAt(point);
    change(meanwhile, "S09");
    shop.enrich();

    boolean storeLostFirst =
        meanwhile == Meanwhile.STORE_REMOVED && point != CommitPoint.ENRICHED_COMMITTED;
    int unmatched = meanwhile == Meanwhile.STORE_ADDED ? 0 : storeLostFirst ? 2 : 1;
    shop.assertVerified(new Counts(3 - unmatched, 1, unmatched, 1, 0));
    assertThat(DuckDb.onTable(shop.rejected, "SELECT count(*) FROM t"))
        .as("what any reader sees")
        .containsExactly(Integer.toString(2 + unmatched));
  }

  @ParameterizedTest
  @MethodSource("crashes")
  @Tag("slow")
  void everyRecordIsStoredOnceAfterACrashInARetryOfRejects(CommitPoint point, Meanwhile meanwhile) {
    shop.edit("dim_store.csv", stores -> stores.replaceAll("S02.*\n", ""));
    shop.send(order("a"), orderAt("b", "S02"), orderAt("b", "S02"), orderAt("c", "S09"), garbage());
    shop.enrich();
    shop.addStore("S02");
    shop.crashAt(point);
    change(meanwhile, "S09");
    shop.enrich();

    boolean storeLostFirst =
        meanwhile == Meanwhile.STORE_REMOVED && point != CommitPoint.ENRICHED_COMMITTED;
    shop.assertVerified(
        storeLostFirst
            ? new Counts(1, 1, 3, 0, 0)
            : meanwhile == Meanwhile.STORE_ADDED
                ? new Counts(3, 1, 0, 1, 0)
                : new Counts(2, 1, 1, 1, 0));
  }

  @ParameterizedTest
  @EnumSource
  void anOrderIsNotItsOwnDuplicateWhenTheSameProcessTriesAgain(CommitPoint point) {
    shop.send(order("a"), garbage(), order("b"));

    shop.enrich(
        run ->
            run.atCommitPoint =
                Shop.onReaching(
                    point,
                    1,
                    () -> {
                      throw new UncheckedIOException(new IOException("Input/output error"));
                    }));

    assertThat(shop.counts()).isEqualTo(new Counts(2, 1, 0, 0, 0));
    assertThat(shop.enrichedRows("order_id")).containsExactly("a", "b");
    assertThat(shop.rejectedRows("reason")).containsExactly("malformed");
  }

  @Test
  void aRepeatedFailureEndsTheJobWithItsCause() {
    shop.send(order("a"));

    assertThatThrownBy(
            () ->
                shop.enrich(
                    run ->
                        run.atCommitPoint =
                            point -> {
                              throw new IllegalStateException("the roof fell in");
                            }))
        .isInstanceOf(RunFailedException.class)
        .hasMessageContainingAll("3 times", "the roof fell in");
  }

  @Test
  void undoingAFailedCommitIsNotProgress() {
    AtomicInteger failures = new AtomicInteger();
    shop.send(order("a"), garbage());

    Consumer<CommitPoint> betweenTheTables =
        point -> {
          if (point == CommitPoint.REJECTED_COMMITTED && failures.incrementAndGet() < 6) {
            throw new IllegalStateException("the roof fell in");
          }
        };

    assertThatThrownBy(() -> shop.enrich(run -> run.atCommitPoint = betweenTheTables))
        .hasMessageContainingAll("3 times", "the roof fell in");
  }

  @Test
  void aFullDiskIsNamedAndTheJobResumesWholeOnceThereIsRoom() {
    Path mark = shop.folder.resolve("out/_kiosko/last-sequence");
    shop.send(order("a"), garbage());
    // Every write to /dev/full fails as one to a full disk does.
    Assumptions.assumeTrue(Files.exists(Path.of("/dev/full")));
    Runnable fill =
        () ->
            assertThatCode(() -> Files.createSymbolicLink(mark, Path.of("/dev/full")))
                .doesNotThrowAnyException();
    shop.startJob(
        run -> run.atCommitPoint = Shop.onReaching(CommitPoint.ENRICHED_COMMITTED, 1, fill));

    assertThatThrownBy(() -> shop.await(() -> false))
        .hasMessageContainingAll("is full", "make room");
    Project.delete(mark);
    shop.send(order("b"));
    shop.enrich();
    shop.assertVerified(new Counts(2, 1, 0, 0, 0));
  }

  @Test
  void theFilesOfAnUnfinishedCommitAreRemoved() throws IOException {
    shop.send(order("a"));
    shop.crashAt(CommitPoint.FILES_WRITTEN);
    shop.enrich();

    try (Stream<Path> files = Files.list(shop.enriched)) {
      assertThat(files.filter(file -> file.toString().endsWith(".parquet"))).hasSize(1);
    }
  }

  @Test
  void aDamagedSparkCheckpointLosesAndDuplicatesNothing() {
    shop.send(order("a"));
    shop.enrich();
    shop.write("out/_kiosko/checkpoint/metadata", "torn");
    shop.write("out/_kiosko/checkpoint/offsets/7", "v1\n{");
    shop.send(order("b"), order("a"));
    shop.enrich();

    shop.assertVerified(new Counts(2, 0, 0, 1, 0));
  }

  @Test
  void aPartitionAddedBetweenACrashAndTheRestartIsReadFromItsStart() {
    shop.send(order("a"), garbage());
    shop.crashAt(CommitPoint.REJECTED_COMMITTED);
    TestKafka.admin().growTo(shop.topic, 3);
    shop.sendTo(2, order("b"), order("c"));
    shop.enrich();

    shop.assertVerified(new Counts(3, 1, 0, 0, 0));
  }

  @Test
  @Tag("slow")
  void aJobThatIsToldToStopAbandonsABatchThatIsStuck() throws InterruptedException {
    CountDownLatch stuck = new CountDownLatch(1);
    AtomicBoolean interrupted = new AtomicBoolean();
    Runnable hang =
        () -> {
          stuck.countDown();
          new StopSignal().pause(Duration.ofMinutes(5));
          interrupted.set(Thread.interrupted());
          throw new IllegalStateException("the batch has ended");
        };
    shop.send(order("a"));
    shop.startJob(run -> run.atCommitPoint = Shop.onReaching(CommitPoint.FILES_WRITTEN, 1, hang));
    stuck.await();

    shop.close();

    assertThat(interrupted).isTrue();
    assertThat(shop.counts()).isEqualTo(Counts.ZERO);
    shop.enrich();
    shop.assertVerified(new Counts(1, 0, 0, 0, 0));
  }

  @Test
  void aSecondJobOnTheSameFolderIsRefused() {
    shop.send(order("a"));
    shop.startJob();
    shop.awaitCounts(new Counts(1, 0, 0, 0, 0));

    assertThatThrownBy(shop::enrich)
        .isInstanceOf(RefusedException.class)
        .hasMessageContaining("Another job is writing");
    assertThat(Cli.run(shop.folder, "enrich", "--once", "--out", "out").expect(2).err())
        .contains("Another job is writing");
  }

  private void change(Meanwhile meanwhile, String missingStore) {
    switch (meanwhile) {
      case NOTHING -> {}
      case STORE_ADDED -> shop.addStore(missingStore);
      case STORE_REMOVED -> shop.edit("dim_store.csv", stores -> stores.replaceAll("S02.*\n", ""));
    }
  }
}
