package kiosko.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import kiosko.core.file.Folders;
import kiosko.core.kafka.TopicAdmin;
import kiosko.producer.generate.Catalog;
import kiosko.producer.generate.CatalogFiles;
import kiosko.producer.generate.DataSet;
import kiosko.producer.send.SendSettings;
import kiosko.simulator.broker.EmbeddedBroker;
import kiosko.tables.commit.CommitRecord;
import kiosko.tables.commit.PinnedTables;
import kiosko.tables.delta.DeltaTable;
import kiosko.tables.storage.OutFolder;

/** A broker and a folder of the benchmark's own, and the commands that start contenders on them. */
final class Workbench implements AutoCloseable {
  static final Path PROJECT = Path.of(System.getProperty("kiosko.project"));

  final Path folder;
  final EmbeddedBroker broker;
  final TopicAdmin admin;

  Workbench() throws IOException {
    this.folder = newFolder();
    this.broker = EmbeddedBroker.start(folder, 0);
    this.admin = new TopicAdmin(broker.connection());
  }

  static Path newFolder() throws IOException {
    return Files.createTempDirectory(PROJECT.resolve("bench/target"), "run");
  }

  String address() {
    return broker.connection().bootstrapServers();
  }

  static List<String> kiosko(Object... arguments) {
    return Build.CURRENT.command(arguments);
  }

  /** With the defaults of a machine that has so many gigabytes. */
  static List<String> kioskoOn(int gigabytes, Object... arguments) {
    return Stream.concat(
            Stream.of("env", "KIOSKO_JAVA_OPTS=-XX:MaxRAM=" + gigabytes + "g"),
            kiosko(arguments).stream())
        .toList();
  }

  /** The last commit to the default folder of that topic. */
  Optional<CommitRecord> lastCommit(String topic) {
    return PinnedTables.lastRecord(OutFolder.local(folder.resolve(topic)));
  }

  /** Kiosko's own pipeline on that topic, with its dimensions beside it. */
  Path pipeline(String topic) {
    return CatalogFiles.write(
        DataSet.Kind.KIOSKO, Catalog.KIOSKO, topic, folder.resolve(topic + "-pipeline"));
  }

  /** Kiosko's own pipeline on that topic, which also publishes. */
  Path publishingPipeline(String topic, String output, String format) throws IOException {
    Path file =
        CatalogFiles.write(
            DataSet.Kind.KIOSKO, Catalog.KIOSKO, topic, folder.resolve(output + "-pipeline"));
    return Files.writeString(
        file,
        "publish: {topic: " + output + ", format: " + format + "}\n",
        StandardOpenOption.APPEND);
  }

  /** From the first commit to the one that has all of them. */
  double ordersPerSecond(String topic, long orders) {
    List<CommitRecord> commits = commitsAfter(topic, 0);
    CommitRecord first = commits.get(0);
    CommitRecord last =
        commits.stream()
            .filter(commit -> commit.state().counts().enriched() == orders)
            .findFirst()
            .orElseThrow();
    return 1000.0
        * (double) (orders - first.state().counts().enriched())
        / (double) (last.committedAtMillis() - first.committedAtMillis());
  }

  List<CommitRecord> commitsAfter(String topic, long version) {
    OutFolder out = OutFolder.local(folder.resolve(topic));
    DeltaTable table = DeltaTable.open(out, out.enriched()).orElseThrow();
    return LongStream.rangeClosed(version + 1, table.version())
        .mapToObj(
            each ->
                CommitRecord.parse(
                    table.atVersion(each).flatMap(DeltaTable::note).orElseThrow(), out))
        .toList();
  }

  /** Frees the space of a topic and its tables. */
  void delete(String topic) throws IOException {
    admin.delete(topic);
    Folders.delete(folder.resolve(topic));
  }

  String newTopic(String prefix) {
    return admin
        .ensure(prefix + "-" + UUID.randomUUID(), SendSettings.DEFAULT_PARTITIONS, Map.of())
        .name();
  }

  /** For the output of a Kafka Streams job, which has the application's name. */
  void deleteWithChangelog(String output) {
    admin.delete(output);
    admin.find(output + "-ids-changelog").ifPresent(changelog -> admin.delete(changelog.name()));
  }

  /** kcat sends each line of the file as a record. */
  List<String> kcat(Path lines, String topic) {
    return List.of("kcat", "-P", "-b", address(), "-t", topic, "-z", "lz4", "-l", lines.toString());
  }

  /** Runs a command whose time does not count. */
  void run(List<String> command) throws IOException, InterruptedException {
    Measurement unused = Measurement.of(this, command);
  }

  /** A peer gets Kiosko's JVM options, and a large heap from the start. */
  List<String> peer(String mainClass, Object... arguments) {
    Stream<Object> java =
        Stream.of(
            Path.of(System.getProperty("java.home"), "bin", "java"),
            "@" + PROJECT.resolve("cli/src/package/lib/jvm.options"),
            "-Xms6g",
            "-Xmx6g",
            "-Dkiosko.log=" + folder.resolve("peers.log"),
            "-cp",
            System.getProperty("java.class.path"),
            mainClass);
    return Stream.concat(java, Stream.of(arguments)).map(Object::toString).toList();
  }

  Process start(List<String> command) throws IOException {
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .redirectErrorStream(true)
            .redirectOutput(ProcessBuilder.Redirect.appendTo(log().toFile()));
    builder.environment().put("KIOSKO_BOOTSTRAP_SERVERS", address());
    builder.environment().put("KIOSKO_DATA", folder.toString());
    return builder.start();
  }

  Path log() {
    return folder.resolve("contenders.log");
  }

  /** The logs stay. */
  @Override
  public void close() throws IOException {
    admin.close();
    broker.close();
    Folders.delete(folder.resolve(EmbeddedBroker.FOLDER));
  }
}
