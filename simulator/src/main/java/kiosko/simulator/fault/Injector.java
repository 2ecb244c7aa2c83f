package kiosko.simulator.fault;

import static kiosko.core.text.Text.format;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Predicate;
import java.util.stream.Stream;
import kiosko.core.file.Folders;
import kiosko.core.kafka.Offsets;
import kiosko.core.time.StopSignal;
import kiosko.producer.generate.CatalogFiles;
import kiosko.simulator.fault.Testbed.Progress;
import kiosko.tables.commit.PinnedTables;
import org.jspecify.annotations.Nullable;

/** Does the damage, and says what recovery from it looks like. */
final class Injector {
  /** A fault that has fired. */
  record Injected(String what, Predicate<Progress> isRecovered) {}

  private final Testbed testbed;

  private final StopSignal stop;

  Injector(Testbed testbed, StopSignal stop) {
    this.testbed = testbed;

    this.stop = stop;
  }

  /** Null if the fault found nothing to hit. */
  @Nullable Injected inject(PlannedFault planned, Progress before) throws IOException {
    Duration pause = planned.pause();
    return switch (planned.fault()) {
      case KILL_JOB -> {
        testbed.job.kill();
        yield restartJob("kill -9");
      }
      case LOSE_CHECKPOINT -> {
        testbed.job.kill();
        yield restartJob("kill -9, checkpoint " + spoilCheckpoint(planned.variety() < 0.5));
      }
      case PAUSE_JOB -> {
        testbed.job.pause(() -> stop.pause(pause));
        yield new Injected(format("frozen for %.1f s", pause.toMillis() / 1000.0), jobReadsOn());
      }
      case KILL_PRODUCER -> {
        OptionalLong sent = testbed.workload.killAndRestartProducer();
        yield sent.isEmpty()
            ? null
            : new Injected(
                "kill -9",
                now -> now.ordersSent() > sent.getAsLong() || !testbed.workload.isSending());
      }
      case KILL_BROKER -> killBroker(planned);
      case ADD_PARTITIONS -> {
        int partitions = testbed.workload.addPartitions(planned);
        yield new Injected(
            "now " + partitions,
            now -> now.record().state().consumed().end().partitions().size() >= partitions);
      }
      case CHANGE_DIMENSIONS -> {
        changeStores(before.ordersSent());
        int version = before.record().state().dimensionsVersion();
        yield new Injected(
            "a store renamed, the unknown one added",
            now -> now.record().state().dimensionsVersion() > version);
      }
    };
  }

  private Injected restartJob(String what) {
    Injected injected = new Injected(what, jobReadsOn());
    testbed.job.start();
    return injected;
  }

  /**
   * Recovery itself may commit, to undo half a step; only new offsets show the job back at work.
   */
  private Predicate<Progress> jobReadsOn() {
    Offsets end = PinnedTables.lastRecord(testbed.out).orElseThrow().state().consumed().end();
    return now -> !end.reaches(now.record().state().consumed().end());
  }

  private Injected killBroker(PlannedFault planned) {
    String what = testbed.workload.killAndRestartBroker(planned, stop);
    Progress back = testbed.progress().orElseThrow();
    Predicate<Progress> jobReadsOn = jobReadsOn();
    return new Injected(
        what,
        now ->
            (now.ordersSent() > back.ordersSent() || !testbed.workload.isSending())
                && jobReadsOn.test(now));
  }

  private String spoilCheckpoint(boolean delete) throws IOException {
    Path checkpoint = testbed.out.stateFolder().resolve("checkpoint");
    // A job killed between two queries has none.
    Files.createDirectories(checkpoint);
    if (delete) {
      Folders.delete(checkpoint);
      return "deleted";
    }
    try (Stream<Path> files = Files.walk(checkpoint)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        Files.writeString(file, "v1\n{\"torn");
      }
    }
    return "damaged";
  }

  private void changeStores(long mark) throws IOException {
    Path file = testbed.workload.pipeline().resolveSibling(CatalogFiles.STORES);
    List<String> lines = new ArrayList<>(Files.readAllLines(file));
    lines.set(1, lines.get(1).replaceFirst(",[^,]*,", ",Kiosko Centro " + mark + ","));
    if (!lines.contains(CatalogFiles.unknownStoreLine())) {
      lines.add(CatalogFiles.unknownStoreLine());
    }
    Files.write(file, lines);
  }
}
