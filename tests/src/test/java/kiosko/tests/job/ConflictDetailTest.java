package kiosko.tests.job;

import static kiosko.tests.fixture.Orders.NOON;
import static kiosko.tests.fixture.Orders.order;
import static org.assertj.core.api.Assertions.assertThat;

import kiosko.tests.fixture.Shop;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class ConflictDetailTest {
  private static final String CURE =
      ". If the order has changed, name the fields that put its changes in order under version";
  private static final String CONFLICT = " is already enriched, with other fields: ";

  @AutoClose private final Shop shop = new Shop();

  @Test
  void aConflictNamesTheFieldsThatDifferFromTheOrderInTheTableOrInItsBatch() {
    shop.sendTo(1, order("other"), order("stored"));
    shop.enrich();
    shop.send(order("fresh"), order("stored", "S02", 2, 1.25, NOON.plusSeconds(1)));
    shop.sendTo(1, order("fresh", "S01", 3, 1.25, NOON), order("stored", "S09", 2, 9.5, NOON));
    shop.enrich();
    shop.addStore("S09");
    shop.enrich();

    assertThat(shop.rejectedRows("detail"))
        .containsExactly(
            "order_id stored" + CONFLICT + "store_id, order_ts (see partition 1, offset 1)" + CURE,
            "order_id fresh" + CONFLICT + "quantity (see partition 0, offset 0)" + CURE,
            "order_id stored"
                + CONFLICT
                + "store_id, unit_price (see partition 1, offset 1)"
                + CURE);
  }

  @Test
  void aFieldThatTheStoredOrderNeverHadIsNotNamed() {
    String pipeline =
        """
        format: json
        id: [id]
        dimensions: [{path: dim_store.csv, join: {store_id: store_id}}]
        fields:
          id: string
          store_id: string
          amount: int
        """;
    shop.usePipeline(pipeline);
    shop.sendJson("{\"id\":\"a\",\"store_id\":\"S01\",\"amount\":1}");
    shop.enrich();
    shop.usePipeline(pipeline + "  note: string?\n");
    shop.sendJson("{\"id\":\"a\",\"store_id\":\"S01\",\"amount\":2,\"note\":\"x\"}");
    shop.enrich();

    assertThat(shop.rejectedRows("detail"))
        .containsExactly("id a" + CONFLICT + "amount (see partition 0, offset 0)" + CURE);
  }
}
