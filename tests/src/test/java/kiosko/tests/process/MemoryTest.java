package kiosko.tests.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import kiosko.schemas.outcome.Counts;
import kiosko.tests.fixture.Cli;
import kiosko.tests.fixture.Project;
import kiosko.tests.fixture.Shop;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class MemoryTest {
  private static final String PIPELINE =
      """
      format: json
      id: [id]
      dimensions: [{path: dim_store.csv, join: {store_id: store_id}}]
      fields: {id: string, store_id: string, quantity: int}
      """;

  @AutoClose private final Shop shop = new Shop();

  @Test
  void runningOutOfMemoryInATaskIsReportedWithTheFix() {
    shop.usePipeline(PIPELINE + "columns:\n  padded: length(repeat(id, quantity))\n");
    shop.sendJson("{\"id\":\"a\",\"store_id\":\"S01\",\"quantity\":1500000000}");

    assertThat(enrichInASmallHeap().expect(1).err())
        .contains("ran out of memory", "KIOSKO_JAVA_OPTS=-Xmx");
  }

  @Test
  void aBacklogOfLargeRecordsThatIsLargerThanTheHeapIsParkedAndReleasedWhole() {
    shop.usePipeline(PIPELINE);
    String order = "{\"id\":\"o%d\",\"store_id\":\"S09\",\"quantity\":1,\"note\":\"%s\"}";
    String note = "x".repeat(4 << 20);
    for (int i = 0; i < 160; i++) {
      shop.sendTo(i % 2, order.formatted(i, note).getBytes(UTF_8));
      shop.sendTo(i % 2, order.formatted(1000 + i, "").getBytes(UTF_8));
    }

    enrichInASmallHeap().expect(0);
    assertThat(shop.counts().unmatched()).isEqualTo(320);
    shop.addStore("S09");
    enrichInASmallHeap().expect(0);

    shop.assertVerified(new Counts(320, 0, 0, 0, 0));
  }

  private Cli.Result enrichInASmallHeap() {
    return new Cli(
            Project.LAUNCHER,
            shop.folder,
            Map.of("KIOSKO_JAVA_OPTS", Cli.QUICK_JVM + " -Xmx600m"),
            shop.command("enrich", List.of("--out", "out", "--metrics", "off", "--once")))
        .finish();
  }
}
