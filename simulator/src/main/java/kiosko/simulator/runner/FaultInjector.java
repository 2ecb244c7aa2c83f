package kiosko.simulator.runner;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static kiosko.core.text.Text.format;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Predicate;
import kiosko.producer.generate.CatalogFiles;
import org.jspecify.annotations.Nullable;

/**
 * What each fault does, to any job, and what counts as recovery from it. A new fault is a constant
 * of {@link Fault} and a case here.
 */
record FaultInjector(Workload workload, JobUnderTest<?> job) {
  /** A fault that has fired. {@code what} describes it in the timeline. */
  record Injection(String what, Predicate<JobProgress> isRecovered) {}

  /** Null if the fault needs orders in flight, and the producer has finished. */
  @Nullable Injection inject(PlannedFault planned, String moment) throws IOException {
    Injection injection =
        switch (planned.fault()) {
          case KILL_JOB -> restartJob(job.kill() + moment);
          case LOSE_CHECKPOINT -> restartJob(job.kill() + ", " + job.loseState(planned.variant()));
          case PAUSE_JOB -> pauseJob(planned.pause());
          case KILL_PRODUCER -> killProducer();
          case KILL_BROKER -> killBroker(planned);
          case ADD_PARTITIONS -> addPartitions(1 + (int) (4 * planned.variant()));
          case CHANGE_DIMENSIONS -> changeStores();
        };
    // If only a job's output can be seen, its next write is the only sign of recovery.
    return injection != null && job.progress().consumed() == null
        ? new Injection(injection.what(), jobAdvances())
        : injection;
  }

  private Injection restartJob(String what) {
    Injection injection = new Injection(what, jobAdvances());
    job.start();
    return injection;
  }

  private Injection pauseJob(Duration length) {
    job.pause(length);
    return new Injection(format("frozen for %.1f s", length.toMillis() / 1000.0), jobAdvances());
  }

  private @Nullable Injection killProducer() {
    OptionalLong sent = workload.killAndRestartProducer();
    return sent.isEmpty() ? null : new Injection("kill -9", producerPasses(sent.getAsLong()));
  }

  private @Nullable Injection killBroker(PlannedFault planned) {
    if (!workload.isSending()) {
      return null;
    }
    Duration outage = requireNonNullElse(workload.scenario.outage(), planned.pause());
    workload.broker.kill();
    workload.context.stop().pause(outage);
    workload.broker.start();
    Predicate<JobProgress> producerAdvances = producerPasses(workload.ordersSent());
    return new Injection(
        format("kill -9, away for %.1f s", outage.toMillis() / 1000.0),
        jobAdvances().and(producerAdvances));
  }

  private Injection addPartitions(int more) {
    int partitions = workload.admin().require(Workload.TOPIC).partitions() + more;
    workload.admin().growTo(Workload.TOPIC, partitions);
    return new Injection(
        "now " + partitions,
        now -> requireNonNull(now.consumed()).partitions().size() >= partitions);
  }

  private Injection changeStores() throws IOException {
    int version = job.progress().dimensionsVersion();
    Path file = workload.pipeline().resolveSibling(CatalogFiles.STORES);
    List<String> lines = new ArrayList<>(Files.readAllLines(file));
    String newName = "Kiosko Centro " + workload.ordersSent();
    lines.set(1, lines.get(1).replaceFirst(",[^,]*,", "," + newName + ","));
    if (!lines.contains(CatalogFiles.unknownStoreLine())) {
      lines.add(CatalogFiles.unknownStoreLine());
    }
    Files.write(file, lines);
    return new Injection(
        "a store renamed, the unknown one added", now -> now.dimensionsVersion() > version);
  }

  private Predicate<JobProgress> jobAdvances() {
    JobProgress before = job.progress();
    return now -> now.isPast(before);
  }

  private Predicate<JobProgress> producerPasses(long orders) {
    return now -> workload.ordersSent() > orders || !workload.isSending();
  }
}
