package kiosko.tests.job;

import static kiosko.tests.fixture.Orders.many;
import static kiosko.tests.fixture.Orders.order;
import static kiosko.tests.fixture.Orders.orderAt;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import kiosko.schemas.outcome.Counts;
import kiosko.tests.fixture.Project;
import kiosko.tests.fixture.Shop;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class IndexTest {
  @AutoClose private final Shop shop = new Shop(1);
  private final Path index = shop.folder.resolve("out/_kiosko/index");

  @ParameterizedTest
  @ValueSource(strings = {"zeroed", "cut short", "deleted"})
  void anIndexThatIsDamagedUnderARunningJobIsBuiltAgain(String damage) throws IOException {
    shop.send(many(2000, i -> order("o" + i)));
    shop.enrich();
    shop.send(order("new"));
    shop.startJob();
    shop.awaitCounts(new Counts(2001, 0, 0, 0, 0));

    for (File run : index.toFile().listFiles((folder, name) -> name.endsWith(".ids"))) {
      switch (damage) {
        case "zeroed" ->
            Files.write(run.toPath(), new byte[(int) run.length()], StandardOpenOption.WRITE);
        case "cut short" -> Files.write(run.toPath(), new byte[0]);
        default -> Project.delete(index);
      }
    }
    shop.send(order("o7"), order("new"));
    shop.awaitCounts(new Counts(2001, 0, 0, 2, 0));
    shop.close();
    shop.send(order("o8"));

    shop.enrich();
    shop.assertVerified(new Counts(2001, 0, 0, 3, 0));
    assertThat(shop.notices)
        .filteredOn(notice -> notice.contains("built from enriched"))
        .hasSize(1);
  }

  @Test
  void anIndexOfCommitsThatWereRolledBackIsNotBelieved() throws IOException {
    Path out = shop.folder.resolve("out");
    shop.send(order("a"));
    shop.enrich();
    FileUtils.copyDirectory(out.toFile(), shop.folder.resolve("backup").toFile());
    shop.send(orderAt("b", "S09"));
    String stores = Project.read(shop.folder.resolve("dim_store.csv"));
    shop.addStore("S09");
    shop.enrich();
    Files.move(index, shop.folder.resolve("index with b"));

    // The same commit numbers again, in which b is not enriched.
    Project.delete(out);
    Files.move(shop.folder.resolve("backup"), out);
    shop.write("dim_store.csv", stores);
    shop.addStore("S08");
    shop.enrich();
    Project.delete(index);
    Files.move(shop.folder.resolve("index with b"), index);
    shop.send(order("b"), order("a"));

    assertThat(shop.enrich()).isEqualTo(new Counts(2, 0, 1, 1, 0));
    assertThat(shop.notices)
        .anyMatch(notice -> notice.contains("commits that the tables no longer have"));
  }
}
