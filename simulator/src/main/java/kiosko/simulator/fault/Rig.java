package kiosko.simulator.fault;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import kiosko.simulator.process.ManagedProcess;
import kiosko.tables.ledger.CommitRecord;
import kiosko.tables.ledger.PinnedTables;
import kiosko.tables.storage.OutFolder;

/** Kiosko's own job behind a simulation's broker and producer, and a view of their progress. */
final class Rig implements AutoCloseable {
  final Upstream upstream;
  final OutFolder out;
  final ManagedProcess job;

  /** One look at how far things have got. */
  record Progress(long ordersSent, CommitRecord record) {}

  Rig(Simulation.Settings settings, Path folder) {
    this.upstream = new Upstream(settings, folder);
    this.out = OutFolder.local(folder.resolve(Upstream.TOPIC));
    this.job = upstream.kiosko("job", "enrich", List.of("--out", out.location(), "--metrics", "0"));
  }

  /** Empty until the job has made its tables. */
  Optional<Progress> progress() {
    return PinnedTables.lastRecord(out).map(record -> new Progress(upstream.ordersSent(), record));
  }

  /** Why the run cannot go on, if it cannot. */
  Optional<String> failure() {
    return upstream.failure().or(() -> job.failure(false));
  }

  @Override
  public void close() {
    try (upstream) {
      job.close();
    }
  }
}
