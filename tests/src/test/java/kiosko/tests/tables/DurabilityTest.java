package kiosko.tests.tables;

import static java.util.Comparator.comparing;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import kiosko.tests.fixture.Orders;
import kiosko.tests.fixture.Project;
import kiosko.tests.fixture.Shop;
import org.junit.jupiter.api.Test;

/** Power cannot be cut here, so this watches what the JVM forces to disk, and in what order. */
class DurabilityTest {
  @Test
  void everyFileIsOnDiskBeforeTheCommitThatNamesIt() throws IOException {
    Shop shop = new Shop(1);
    shop.send(Orders.order("a"), Orders.garbage());
    Path events = Project.scratch("durability").resolve("events.jfr");
    try (Recording recording = new Recording()) {
      recording.enable("jdk.FileForce").withoutThreshold();
      recording.start();
      shop.enrich();
      recording.dump(events);
    }

    String out = shop.out.location() + "/";
    List<String> forced =
        RecordingFile.readAllEvents(events).stream()
            .sorted(comparing(RecordedEvent::getEndTime))
            .map(event -> event.getString("path"))
            .filter(path -> path != null && path.startsWith(out))
            .map(
                path ->
                    path.substring(out.length())
                        .replaceAll("[-.]\\w{8}(-\\w{4}){3}-\\w{12}|0{9,19}(?=\\d)", ""))
            .toList();

    assertThat(forced)
        .containsSubsequence(
            "_kiosko/snapshots/.1.jsonl.gz.tmp",
            "_kiosko/snapshots",
            "enriched/_delta_log/.0.json.tmp",
            "enriched/part-1.parquet",
            "enriched",
            "rejected/part-1.parquet",
            "rejected",
            "rejected/_delta_log/.1.json.tmp",
            "rejected/_delta_log",
            "enriched/_delta_log/.1.json.tmp",
            "enriched/_delta_log");
  }
}
