package kiosko.tests.tables;

import static kiosko.core.text.Text.format;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import kiosko.tests.fixture.Project;
import kiosko.tests.fixture.Shop;
import kiosko.tests.fixture.TestKafka;
import org.apache.commons.io.FileUtils;

/** Tables as a release wrote them. */
final class StoredSamples {
  private StoredSamples() {}

  /** With the shop's topic in place of the sample's. */
  static void copyTables(Path sample, Shop shop) throws IOException {
    FileUtils.copyDirectory(sample.toFile(), shop.folder.resolve("out").toFile());
    String topic =
        format(
            "topic\\\":\\\"%s\\\",\\\"topic_id\\\":\\\"%s",
            shop.topic, TestKafka.admin().require(shop.topic).id());
    try (DirectoryStream<Path> entries =
        Files.newDirectoryStream(shop.enriched.resolve("_delta_log"), "*.json")) {
      for (Path entry : entries) {
        Project.write(
            entry,
            Project.read(entry)
                .replaceFirst(
                    "topic\\\\\":.*?topic_id\\\\\":\\\\\"[^\\\\]+",
                    Matcher.quoteReplacement(topic)));
      }
    }
  }
}
