package kiosko.tests.audit;

import static kiosko.tests.fixture.Orders.garbage;
import static kiosko.tests.fixture.Orders.order;
import static kiosko.tests.fixture.Orders.orderAt;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import kiosko.simulator.verdict.Finding;
import kiosko.tables.commit.PinnedTables;
import kiosko.tests.fixture.DuckDb;
import kiosko.tests.fixture.Shop;
import org.junit.jupiter.api.Test;

class RejectionCheckTest {
  @Test
  void onlyAValidOrderCanBeAConflictThoughItsIdIsEnriched() throws IOException {
    try (Shop shop = new Shop(1)) {
      shop.send(order("a"), orderAt("a", "S09"), garbage());
      shop.enrich();
      String file = PinnedTables.require(shop.out).rejected().files().get(0).path();

      DuckDb.rewrite(shop.rejected.resolve(file), "SELECT * REPLACE ('conflict' AS reason) FROM t");

      assertThat(shop.verify().examples())
          .extracting(Finding::problem)
          .containsExactly(
              "is rejected as conflict, but it is unmatched",
              "is rejected as conflict, but it is malformed");
    }
  }
}
