package kiosko.simulator.fault;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import kiosko.producer.generate.WorldFiles;
import kiosko.producer.send.Position;
import kiosko.producer.send.Positions;
import kiosko.producer.send.SendSettings;
import kiosko.schemas.kafka.Cluster;
import kiosko.schemas.kafka.TopicState;
import kiosko.simulator.broker.EmbeddedBroker;
import kiosko.simulator.process.ManagedProcess;
import kiosko.tables.ledger.CommitRecord;
import kiosko.tables.ledger.PinnedTables;
import kiosko.tables.storage.OutFolder;

/**
 * The broker, producer and job of one simulation, all in a folder of its own, and a view of their
 * progress.
 */
final class Rig implements AutoCloseable {
  static final String TOPIC = "orders";

  final EmbeddedBroker broker;
  final Cluster cluster;
  final OutFolder out;
  final Path pipeline;
  final ManagedProcess producer;
  final ManagedProcess job;

  private final TopicState topic;

  /** One look at how far things have got. */
  record Progress(long ordersSent, CommitRecord record) {}

  Rig(Simulation.Settings settings, Path folder) {
    this.pipeline = WorldFiles.write(settings.world(), TOPIC, folder.resolve("pipeline"));
    this.out = OutFolder.local(folder.resolve(TOPIC));
    this.broker = EmbeddedBroker.start(folder, 0);
    this.cluster = new Cluster(broker.connection());
    this.topic = cluster.ensure(TOPIC, SendSettings.DEFAULT_PARTITIONS, Map.of());
    List<String> shared =
        List.of(
            "--bootstrap-server",
            broker.connection().bootstrapServers(),
            "--pipeline",
            pipeline.toString());
    this.producer =
        new ManagedProcess(
            "producer",
            join(settings.kiosko(), List.of("produce"), shared, settings.produceArguments()),
            folder.resolve("producer.log"));
    this.job =
        new ManagedProcess(
            "job",
            join(settings.kiosko(), List.of("enrich"), shared, List.of("--out", out.location())),
            folder.resolve("job.log"));
  }

  /** Empty until the job has made its tables. */
  Optional<Progress> progress() {
    return PinnedTables.lastRecord(out)
        .map(
            record ->
                new Progress(
                    new Positions(cluster, TOPIC)
                        .read(topic).stream().mapToLong(Position::sent).sum(),
                    record));
  }

  /** Why the run cannot go on, if it cannot. */
  Optional<String> failure() {
    broker.requireAlive();
    return job.failure(false).or(() -> producer.failure(true));
  }

  @Override
  public void close() {
    try (broker;
        cluster;
        job;
        producer) {
      // Closed in the reverse of this order.
    }
  }

  private static List<String> join(
      List<String> program, List<String> command, List<String> shared, List<String> own) {
    return Stream.of(program, command, shared, own).flatMap(List::stream).toList();
  }
}
