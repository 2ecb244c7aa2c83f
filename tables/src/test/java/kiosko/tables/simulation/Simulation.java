package kiosko.tables.simulation;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Throwables;
import io.delta.kernel.exceptions.TableAlreadyExistsException;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import kiosko.core.failure.RefusedException;
import kiosko.tables.commit.DuplicateWindow;
import kiosko.tables.commit.PinnedTables;
import kiosko.tables.storage.OutFolder;
import kiosko.tables.storage.WriterLock;
import kiosko.tests.fixture.Project;
import org.apache.hadoop.fs.Path;

/**
 * One seeded run: jobs start, commit, and are hit by faults, while a reader looks on. At the end, a
 * job without faults must recover and go on.
 */
final class Simulation {
  private static final int BATCHES = 8;

  final SplittableRandom random;
  final MemoryFiles files = new MemoryFiles();
  final boolean isObjectStore;
  final int rowsPerFile;
  final boolean hasVersions;
  final long window;
  final IndexDamage indexDamage;
  final boolean publishes;
  final MemoryTopic topic = new MemoryTopic(this);

  private final Scheduler scheduler = new Scheduler();
  final Guarantee guarantee = new Guarantee(files);
  private final List<String> trace = new ArrayList<>();
  private final Set<Path> writtenLate = new HashSet<>();
  private final List<Fault> faults;
  private final double faultRate;
  private final double longGapRate;
  private SimulatedProcess folderLockHolder;
  private int batchesLeft = BATCHES;
  private int jobsStarted;
  private int jobsRunning;
  private boolean hadTwoWriters;

  /** The seed also picks the kind of storage, and which faults there are and how often. */
  Simulation(long seed) {
    this.random = new SplittableRandom(seed);
    this.isObjectStore = random.nextInt(3) > 0;
    this.rowsPerFile = random.nextInt(3) == 0 ? 1 : 20;
    this.faults =
        Stream.of(Fault.CRASH, Fault.FAILURE, Fault.LOST_REPLY, Fault.LATE_WRITE, Fault.PAUSE)
            .filter(fault -> (isObjectStore || fault != Fault.LATE_WRITE) && random.nextInt(3) > 0)
            .toList();
    this.faultRate = 0.03 + 0.15 * random.nextDouble();
    this.longGapRate = random.nextInt(3) == 0 ? 0.3 : 0;
    this.hasVersions = seed % 2 == 0;
    this.window = seed % 3 == 0 ? 40 : DuplicateWindow.UNLIMITED;
    this.publishes = seed % 4 < 2;
    this.indexDamage = new IndexDamage(this);
  }

  /** Throws {@link AssertionError} if the guarantee broke. */
  void run() {
    try {
      scheduler.run(this::startJob);
      scheduler.run(this::finishWithoutFaults);
    } finally {
      Project.delete(indexDamage.copies);
    }
  }

  /** Every write and fault, in order. */
  List<String> trace() {
    return trace;
  }

  void log(String event) {
    trace.add(scheduler.now() + " " + event.replace(indexDamage.copies.toString(), "copies"));
  }

  Duration latency() {
    return Duration.ofMillis(1 + random.nextInt(30));
  }

  /** Hours make checkpoints due, and let log entries and removed files expire. */
  Duration gapBetweenBatches() {
    return random.nextDouble() < longGapRate
        ? Duration.ofHours(2 + random.nextInt(6))
        : Duration.ofMillis(random.nextInt(500));
  }

  /** Most faults are aimed at the writes of the protocol, which are few among all operations. */
  Fault drawFault(Path path, boolean isWrite) {
    double rate = isWrite && !path.getName().startsWith("part-") ? faultRate : faultRate / 20;
    return faults.isEmpty() || random.nextDouble() >= rate
        ? Fault.NONE
        : faults.get(random.nextInt(faults.size()));
  }

  void pauseAndStartAnother(SimulatedProcess process) {
    if (batchesLeft > 0) {
      hadTwoWriters = isObjectStore;
      startJob();
    }
    // The second job takes over after 15 s, so the first mostly wakes while that one is at work.
    process.freeze(Duration.ofMillis(15_000 + random.nextInt(5000)).plus(gapBetweenBatches()));
  }

  void later(Path file, Runnable write) {
    writtenLate.add(file);
    scheduler.start(
        () -> {
          scheduler.sleep(Duration.ofMillis(random.nextInt(2000)));
          write.run();
        });
  }

  /** As a file lock, which the system releases when its holder dies. */
  Optional<WriterLock> tryLockFolder(SimulatedProcess process) {
    if (folderLockHolder != null && !folderLockHolder.isDead()) {
      return Optional.empty();
    }
    folderLockHolder = process;
    return Optional.of(
        () -> folderLockHolder = folderLockHolder == process ? null : folderLockHolder);
  }

  void put(Path file, byte[] content) {
    try {
      guarantee.beforeWrite(file, content, scheduler.now());
    } catch (IOException | RuntimeException | AssertionError e) {
      scheduler.fail(e);
    }
    files.put(file, content, scheduler.now());
    if (!file.getName().startsWith("part-") && random.nextInt(40) == 0) {
      scheduler.start(this::read);
    }
  }

  void delete(Path file) {
    try {
      guarantee.beforeDelete(file, scheduler.now());
    } catch (AssertionError e) {
      scheduler.fail(e);
    }
    files.delete(file);
  }

  /**
   * A job may fail only because of a fault or of another job, never over the state of its tables.
   */
  void requireExplained(SimulatedProcess process, Exception failure) {
    log(process + " failed: " + Throwables.getRootCause(failure).getClass().getSimpleName());
    boolean explained =
        Throwables.getCausalChain(failure).stream()
            .anyMatch(
                cause ->
                    cause instanceof MemoryStorage.InjectedFailure
                        || (publishes && hadOtherPublisher(cause))
                        || (isObjectStore
                            && (cause instanceof FileAlreadyExistsException
                                || cause instanceof TableAlreadyExistsException))
                        || (cause instanceof RefusedException
                            && cause.getMessage().startsWith("Another job")));
    if (!explained || !process.isFaulty()) {
      scheduler.fail(failure);
    }
  }

  /** A request to fence may also arrive late. */
  private boolean hadOtherPublisher(Throwable cause) {
    return isObjectStore
        && ("fenced".equals(cause.getMessage())
            || (hadTwoWriters && String.valueOf(cause.getMessage()).contains("no longer has")));
  }

  /** Ends the run, whatever the job would make of the error. */
  void require(Runnable assertion) {
    try {
      assertion.run();
    } catch (AssertionError e) {
      scheduler.fail(e);
    }
  }

  /** Maintenance only reports its failures. With no faults and no other job, it must have none. */
  void requireExplained(SimulatedProcess process, String notice) {
    log(process + " said: " + notice);
    if (!notice.contains("injected failure")
        && !notice.startsWith("Publishing to")
        && !(process.isFaulty() && metOwnLateWrite(notice))
        && !(process.isFaulty() && isObjectStore && notice.endsWith("fenced."))
        && !(process.isFaulty() && hadTwoWriters)) {
      scheduler.fail(new AssertionError(notice));
    }
  }

  /** A write that was given up for lost has taken the name that the next one wanted. */
  private boolean metOwnLateWrite(String notice) {
    return writtenLate.stream().anyMatch(file -> notice.contains(file + " already exists"));
  }

  /** When the last job ends, another starts, as an orchestrator would have it. */
  private void startJob() {
    SimulatedProcess process = new SimulatedProcess(scheduler, "job " + ++jobsStarted, true);
    jobsRunning++;
    process.execute(
        () -> {
          try {
            new SimulatedJob(this, process).run(() -> batchesLeft-- > 0);
          } finally {
            if (--jobsRunning == 0 && batchesLeft > 0 && jobsStarted < 2 * BATCHES) {
              startJob();
            }
          }
        });
  }

  private void finishWithoutFaults() {
    long before = guarantee.sequence();
    batchesLeft = 1;
    new SimulatedJob(this, new SimulatedProcess(scheduler, "last job", false))
        .run(() -> batchesLeft-- > 0);
    assertThat(guarantee.sequence()).as("the last job's commit").isGreaterThan(before);
    assertThat(guarantee.latestFiles())
        .as("what a plain Delta reader finds")
        .isEqualTo(guarantee.filesAt(guarantee.sequence()));
    if (hasVersions) {
      guarantee.requireCurrentCaughtUp();
    }
    if (publishes) {
      topic.requireCaughtUp();
    }
    read();
  }

  /** As {@code verify} and {@code report} do, at any moment. */
  private void read() {
    long before = guarantee.sequence();
    Optional<PinnedTables> found =
        PinnedTables.find(
            new OutFolder(
                new MemoryStorage(this, new SimulatedProcess(scheduler, "reader", false))));
    assertThat(found.map(tables -> tables.record().sequence()).orElse(-1L))
        .as("the commit that a reader finds")
        .isGreaterThanOrEqualTo(before);
    found.ifPresent(
        tables -> {
          tables.requireUntampered();
          assertThat(
                  Stream.of(tables.enriched(), tables.rejected())
                      .flatMap(table -> table.files().stream().map(table::pathOf))
                      .collect(toSet()))
              .as("the files that a reader finds")
              .isEqualTo(guarantee.filesAt(tables.record().sequence()));
        });
  }
}
