package kiosko.tests.job;

import static kiosko.tests.fixture.Orders.garbage;
import static kiosko.tests.fixture.Orders.order;
import static kiosko.tests.fixture.Orders.orderAt;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import kiosko.core.failure.RefusedException;
import kiosko.core.memory.MemoryBudget;
import kiosko.core.time.StopSignal;
import kiosko.core.time.Time;
import kiosko.inputs.dimension.DimensionHealth;
import kiosko.inputs.dimension.DimensionLoader;
import kiosko.schemas.outcome.Counts;
import kiosko.schemas.pipeline.PipelineFile;
import kiosko.tables.commit.CommitPoint;
import kiosko.tables.commit.PinnedTables;
import kiosko.tests.fixture.Shop;
import kiosko.tests.fixture.Waiting;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class DimensionChangeTest {
  @AutoClose private final Shop shop = new Shop();

  @Test
  void aStoreAddedUnderARunningJobGetsItsOrdersAndStoredRowsStayAsTheyWere() {
    shop.send(order("a"), orderAt("b", "S09"), garbage());
    shop.startJob();
    shop.awaitCounts(new Counts(1, 1, 1, 0, 0));

    shop.edit(
        "dim_store.csv", stores -> stores.replace("Bogota", "Cali") + "S09,Kiosko Nuevo,Quito\n");
    shop.awaitCounts(new Counts(2, 1, 0, 0, 0));
    shop.send(order("c"), orderAt("b", "S09"));

    shop.assertVerified(new Counts(3, 1, 0, 1, 0));
    assertThat(shop.enrichedRows("order_id", "city", "dimensions_version"))
        .containsExactly("a|Bogota|1", "b|Quito|2", "c|Cali|2");
    assertThat(shop.rejectedRows("reason")).containsExactly("malformed", "duplicate");
  }

  @Test
  @Tag("slow")
  void aSlowBatchIsCommittedBeforeTheDimensionsChange() {
    AtomicBoolean first = new AtomicBoolean(true);
    shop.send(order("a"), orderAt("b", "S09"));
    shop.startJob(
        run ->
            run.atCommitPoint =
                point -> {
                  if (point == CommitPoint.FILES_WRITTEN && first.getAndSet(false)) {
                    shop.addStore("S09");
                    // Longer than a job that is told to stop waits for its batch.
                    new StopSignal().pause(Duration.ofSeconds(19));
                  }
                });

    shop.awaitCounts(new Counts(2, 0, 0, 0, 0));
    assertThat(shop.enrichedRows("order_id", "dimensions_version")).containsExactly("a|1", "b|2");
  }

  @Test
  void aChangeThatCouldNotBeReadIsReadAgain() {
    try (DimensionLoader loader =
        new DimensionLoader(
            PipelineFile.load(shop.pipeline), null, MemoryBudget.ofThisProcess(), Time.SYSTEM)) {
      assertThat(loader.load().dimensions().get(0).rows()).hasSize(3);
      shop.addStore("S09");
      Waiting.until(
          () ->
              loader
                      .refresh(
                          loaded -> {
                            throw new RefusedException("Stale file handle");
                          })
                      .isEmpty()
                  && "Stale file handle".equals(loader.health().get(0).problem()));

      Waiting.until(
          () ->
              loader
                  .refresh(loaded -> loaded.dimensions().get(0).rows().size())
                  .equals(Optional.of(4)));
      assertThat(loader.refresh(loaded -> "rows")).isEmpty();
      assertThat(loader.health()).noneMatch(DimensionHealth::hasFault);
    }
  }

  @Test
  void anOrderIsRetriedWhenTheValueThatItIsJoinedOnChanges() {
    shop.write("regions.csv", "city,region\nLima,Costa\n");
    shop.usePipeline(
        "format: json\nfields: {id: int, store: string}\nid: id\ndimensions: [{path: dim_store.csv, join: {store: store_id}}, {path: regions.csv, join: {city: city}}]");
    shop.sendQuoted("{'id':1,'store':'S01'}");
    assertThat(shop.enrich().unmatched()).isOne();
    shop.edit("dim_store.csv", stores -> stores.replace("Bogota", "Lima"));
    shop.enrich();

    shop.assertVerified(new Counts(1, 0, 0, 0, 0));
  }

  @Test
  void filesThatAreReplacedTogetherAreTakenTogether() {
    shop.startJob();
    shop.await(() -> PinnedTables.lastRecord(shop.out).isPresent());
    shop.write("dim_product.csv", "product_id,product_name,category,unit_cost\nP001,Half writ");
    shop.edit("dim_store.csv", stores -> stores.replace("Bogota", "Cali"));
    shop.awaitNotice("Keeping the rows of dim_store.csv");
    shop.write(
        "dim_product.csv", "product_id,product_name,category,unit_cost\nP001,Agua,Drinks,0.50\n");
    shop.await(
        () -> PinnedTables.lastRecord(shop.out).orElseThrow().state().dimensionsVersion() > 1);
    shop.send(order("a"));

    shop.assertVerified(new Counts(1, 0, 0, 0, 0));
    assertThat(shop.enrichedRows("city", "product_name", "dimensions_version"))
        .containsExactly("Cali|Agua|2");
  }

  @Test
  void aBrokenFileLeavesTheOldSnapshotInUseAndIsRefusedAtTheNextStart() {
    shop.send(order("a"));
    shop.startJob();
    shop.awaitCounts(new Counts(1, 0, 0, 0, 0));

    shop.edit("dim_store.csv", stores -> stores + "S04,Half writ");
    shop.awaitNotice("line 5: the row has 2 fields");
    shop.write("dim_store.csv", "");
    shop.awaitNotice(
        "Keeping the rows of dim_store.csv in version 1 of the dimensions. dim_store.csv is empty");
    shop.write("dim_store.csv", "store_id,store_name,city\nS01,One,Lima\nS01,Two,Lima\n");
    shop.awaitNotice("store_id S01 is on lines 2 and 3");
    shop.send(order("b"));
    shop.awaitCounts(new Counts(2, 0, 0, 0, 0));
    shop.close();

    assertThat(shop.enrichedRows("city", "dimensions_version")).containsOnly("Bogota|1");
    assertThatThrownBy(shop::enrich)
        .isInstanceOf(RefusedException.class)
        .hasMessage("Cannot load dim_store.csv: store_id S01 is on lines 2 and 3. Keep one.");
  }
}
