package kiosko.cli.demo;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import kiosko.core.failure.RefusedException;
import kiosko.core.file.FolderLock;
import kiosko.core.file.Folders;
import kiosko.core.kafka.TopicAdmin;
import kiosko.core.kafka.TopicState;
import kiosko.producer.send.SendSettings;
import kiosko.simulator.broker.EmbeddedBroker;
import kiosko.tables.storage.OutFolder;

/**
 * Marks the topic and the tables that a demo makes, so that {@code --fresh} deletes nothing else.
 */
final class DemoFiles {
  private final TopicAdmin admin;
  private final String topic;
  private final Path out;
  private final Path state;
  private final Path tablesMark;
  private final Path topicMark;

  DemoFiles(Path dir, String topic, TopicAdmin admin) {
    this.admin = admin;
    this.topic = topic;
    this.out = dir.resolve(topic);
    this.state = OutFolder.local(out).localState().orElseThrow();
    this.tablesMark = state.resolve("made-by-demo");
    this.topicMark = dir.resolve(EmbeddedBroker.FOLDER).resolve("made-by-demo").resolve(topic);
  }

  void createWhatIsMissing() throws IOException {
    if (!hasTables()) {
      Files.createDirectories(state);
      Files.writeString(tablesMark, "");
    }
    if (admin.find(topic).isEmpty()) {
      Files.createDirectories(topicMark.getParent());
      Files.writeString(
          topicMark, admin.ensure(topic, SendSettings.DEFAULT_PARTITIONS, Map.of()).id());
    }
  }

  void deleteEarlierDemo() throws IOException {
    Optional<TopicState> existing = admin.find(topic);
    if (existing.isPresent()
        && !(Files.exists(topicMark) && Files.readString(topicMark).equals(existing.get().id()))) {
      throw new RefusedException(
          "--fresh deletes only what a demo made, and topic %s was not made by one. Choose another --dir.",
          topic);
    }
    if (hasTables() && Files.notExists(tablesMark)) {
      throw new RefusedException(
          "--fresh deletes only what a demo made, and the tables in %s were not made by one. Choose another --dir.",
          out);
    }

    try (FolderLock lock =
        FolderLock.tryAcquire(state)
            .orElseThrow(
                () -> new RefusedException("A job is writing to %s. Stop it first.", out))) {
      Folders.delete(out.resolve("enriched"));
      Folders.delete(out.resolve("rejected"));
      Folders.delete(out.resolve("current"));
      Folders.delete(state.resolve("snapshots"));
      Folders.delete(state.resolve("last-sequence"));
    }
    if (existing.isPresent()) {
      admin.delete(topic);
    }
  }

  private boolean hasTables() {
    return Files.exists(out.resolve("enriched")) || Files.exists(out.resolve("rejected"));
  }
}
