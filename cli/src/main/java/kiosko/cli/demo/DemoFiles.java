package kiosko.cli.demo;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import kiosko.core.failure.RefusedException;
import kiosko.core.file.FolderLock;
import kiosko.core.file.Folders;
import kiosko.core.kafka.TopicAdmin;
import kiosko.core.kafka.TopicState;
import kiosko.producer.send.SendSettings;
import kiosko.schemas.pipeline.Publication;
import kiosko.simulator.broker.EmbeddedBroker;
import kiosko.tables.storage.OutFolder;
import org.jspecify.annotations.Nullable;

/**
 * Marks the topics and the tables that a demo makes, so that {@code --fresh} deletes nothing else.
 */
final class DemoFiles {
  private final TopicAdmin admin;
  private final List<String> topics;
  private final Path out;
  private final Path state;
  private final Path tablesMark;
  private final Path topicMarks;

  DemoFiles(Path dir, String topic, @Nullable Publication publish, TopicAdmin admin) {
    this.admin = admin;
    this.topics = publish == null ? List.of(topic) : List.of(topic, publish.topic());
    this.out = dir.resolve(topic);
    this.state = OutFolder.local(out).localState().orElseThrow();
    this.tablesMark = state.resolve("made-by-demo");
    this.topicMarks = dir.resolve(EmbeddedBroker.FOLDER).resolve("made-by-demo");
  }

  void createWhatIsMissing() throws IOException {
    if (!hasTables()) {
      Files.createDirectories(state);
      Files.writeString(tablesMark, "");
    }
    for (String topic : topics) {
      if (admin.find(topic).isEmpty()) {
        Files.createDirectories(topicMarks);
        Files.writeString(
            topicMarks.resolve(topic),
            admin.ensure(topic, SendSettings.DEFAULT_PARTITIONS, Map.of()).id());
      }
    }
  }

  void deleteEarlierDemo() throws IOException {
    List<TopicState> existing = topics.stream().flatMap(name -> admin.find(name).stream()).toList();
    for (TopicState topic : existing) {
      Path mark = topicMarks.resolve(topic.name());
      if (!(Files.exists(mark) && Files.readString(mark).equals(topic.id()))) {
        throw new RefusedException(
            "--fresh deletes only what a demo made, and topic %s was not made by one. Choose another --dir.",
            topic.name());
      }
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
      Folders.delete(state.resolve("corrections"));
      Folders.delete(state.resolve("last-sequence"));
    }
    existing.forEach(topic -> admin.delete(topic.name()));
  }

  private boolean hasTables() {
    return Files.exists(out.resolve("enriched")) || Files.exists(out.resolve("rejected"));
  }
}
