package kiosko.tests.audit;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import kiosko.simulator.verdict.Finding;
import kiosko.simulator.verdict.Verdict;
import kiosko.tables.commit.PinnedTables;
import kiosko.tests.fixture.Shop;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** What the audit must still notice after an erasure, or after the pipeline has gained a column. */
class CombinedFeaturesAuditTest {
  private static final String FILTERED_VERSIONS =
      "format: json\nfields: {id: string, v: int, note: string}\nid: id\nversion: v\nwhere: note != 'void'\n";

  @AutoClose private final Shop shop = new Shop(2);

  @Test
  void aHiddenChangeStillFailsOnceThePipelineRequiresAFieldThatItLacks() {
    shop.usePipeline(FILTERED_VERSIONS);
    shop.sendQuoted("{'id':'a','v':2,'note':'void'}", "{'id':'a','v':1,'note':'new'}");
    shop.enrich();
    assertHiddenChange();

    shop.edit("pipeline.yaml", yaml -> yaml.replace("v: int", "v: int, channel: string"));
    shop.enrich();

    assertHiddenChange();
  }

  @Test
  void aHiddenChangeOfABlankedOrderFailsThoughNoRecordCountsAsFiltered() {
    shop.usePipeline(FILTERED_VERSIONS);
    shop.sendQuoted("{'id':'a','v':1,'note':'new'}", "{'id':'b','v':1,'note':'new'}");
    shop.enrich();
    shop.call("erase", "--where", "id = 'a'", "--columns", "note", "--yes").expect(0);
    shop.sendQuoted("{'id':'a','v':2,'note':'void'}");

    assertThat(shop.enrich().filtered()).isZero();
    assertHiddenChange();
  }

  @Test
  void theRowsAndRejectsThatAnErasureHasMissedFailEitherKindOfAudit() throws IOException {
    shop.write("products.csv", "sku,cost\nx,1\n");
    shop.usePipeline(
        "format: json\nfields: {id: string, sku: string}\nid: id\ndimensions: [{path: products.csv, join: {sku: sku}}]\n");
    shop.sendQuoted(
        "{'id':'old','sku':'x'}", "{'id':'parked','sku':'z'}", "{'id':'kept','sku':'x'}");
    shop.enrich();
    shop.sendKeyed(1, "k|{'id':'new','sku':'x'}");
    shop.enrich();

    assertThat(shop.verify().ok()).isTrue();
    Shop.Backup before = shop.backUp();
    for (String missed : new String[] {"parked", "old"}) {
      shop.call("erase", "--where", "id in ('new', '" + missed + "')", "--yes").expect(0);
      byte[] namingBoth = Files.readAllBytes(correctionLog());
      before.restore();
      shop.call("erase", "--where", "id = 'new'", "--yes").expect(0);
      assertThat(shop.verifyIncrementally().caveats().notReadAgain().records()).isEqualTo(3);
      before.restore();
      shop.call("erase", "--where", "id = 'new'", "--yes").expect(0);
      Files.write(correctionLog(), namingBoth);

      for (Verdict verdict : new Verdict[] {shop.verifyIncrementally(), shop.verify()}) {
        assertThat(verdict.examples())
            .map(Finding::toString)
            .singleElement()
            .asString()
            .startsWith("wrong: " + missed)
            .endsWith("is of an order that was erased");
      }
      before.restore();
    }
  }

  @Test
  void ordersFromBeforeTheRevenueColumnAreNamedAsLackingIt() {
    shop.usePipeline("format: json\nfields: {id: string, price: int}\nid: id\n");
    shop.sendQuoted("{'id':'a','price':1}");
    shop.enrich();
    shop.edit(
        "pipeline.yaml", yaml -> yaml + "columns: {net: price * 2}\nreport: {revenue: net}\n");
    shop.sendQuoted("{'id':'b','price':1}");
    shop.enrich();

    assertThat(shop.verify().caveats().incomplete()).containsExactly("1 order with no net");
  }

  private void assertHiddenChange() {
    assertThat(shop.verify().examples())
        .singleElement()
        .asString()
        .contains("wrong: a ", "is left out by where");
  }

  private Path correctionLog() {
    return shop.folder
        .resolve("out/_kiosko/corrections")
        .resolve(
            requireNonNull(PinnedTables.require(shop.out).record().state().corrections().log()));
  }
}
