package kiosko.simulator.fault;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import kiosko.simulator.process.ManagedProcess;
import kiosko.tables.commit.CommitRecord;
import kiosko.tables.commit.PinnedTables;
import kiosko.tables.storage.OutFolder;

/** Kiosko's own job behind a simulation's broker and producer, and a view of their progress. */
final class Testbed implements AutoCloseable {
  final Workload workload;
  final OutFolder out;
  final ManagedProcess job;

  /** One look at how far things have got. */
  record Progress(long ordersSent, CommitRecord record) {}

  Testbed(Simulation.Settings settings, Path folder) {
    this.workload = new Workload(settings, folder);
    this.out = OutFolder.local(folder.resolve(Workload.TOPIC));
    this.job = workload.kiosko("job", "enrich", List.of("--out", out.location(), "--metrics", "0"));
  }

  /** Empty until the job has made its tables. */
  Optional<Progress> progress() {
    return PinnedTables.lastRecord(out).map(record -> new Progress(workload.ordersSent(), record));
  }

  /** Why the run cannot go on, if it cannot. */
  Optional<String> failure() {
    return workload.failure().or(() -> job.failure(false));
  }

  @Override
  public void close() {
    try (workload) {
      job.close();
    }
  }
}
