package kiosko.simulator.fault;

import static java.util.Objects.requireNonNullElse;
import static kiosko.core.text.Text.format;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import kiosko.core.failure.RunFailedException;
import kiosko.core.time.StopSignal;
import kiosko.producer.generate.Catalog;
import kiosko.simulator.verdict.Verdict;
import org.jspecify.annotations.Nullable;

/**
 * A whole run in real processes, with faults, and then the audit. It touches nothing that it did
 * not start.
 */
public final class Simulation {
  private static final Duration POLL = Duration.ofMillis(300);
  private static final Duration STALLED = Duration.ofMinutes(3);

  /**
   * What to run.
   *
   * @param kiosko the program whose {@code produce} and {@code enrich} are started
   * @param outage how long a killed broker stays away; null leaves it to the seed
   */
  public record Settings(
      List<String> kiosko,
      List<String> produceArguments,
      long orders,
      Catalog catalog,
      List<PlannedFault> faults,
      @Nullable Duration outage) {
    public Settings withProduceArgument(String argument) {
      List<String> more = Stream.concat(produceArguments.stream(), Stream.of(argument)).toList();
      return new Settings(kiosko, more, orders, catalog, faults, outage);
    }
  }

  /** Audits the tables. */
  public interface Auditor {
    Verdict audit(
        kiosko.core.kafka.KafkaConnection kafka, String topic, kiosko.tables.storage.OutFolder out);
  }

  private final Settings settings;
  private final Testbed testbed;
  private final Consumer<String> progress;
  private final StopSignal stop;
  private final List<Outcome.Sample> samples = new ArrayList<>();

  private Simulation(
      Settings settings, Testbed testbed, Consumer<String> progress, StopSignal stop) {
    this.settings = settings;
    this.testbed = testbed;
    this.progress = progress;
    this.stop = stop;
  }

  /** {@code folder} must be empty. */
  public static Outcome run(
      Settings settings, Auditor auditor, Path folder, Consumer<String> progress, StopSignal stop)
      throws IOException {
    progress.accept("Starting the broker and the job.");
    try (Testbed testbed = new Testbed(settings, folder)) {
      return new Simulation(settings, testbed, progress, stop).run(auditor);
    }
  }

  private Outcome run(Auditor auditor) throws IOException {
    testbed.job.start();
    while (testbed.progress().isEmpty()) {
      testbed
          .job
          .failure(false)
          .ifPresent(
              failure -> {
                throw new RunFailedException("%s", failure);
              });
      pause();
    }
    testbed.workload.startProducer(settings.orders());
    Timeline timeline = new Timeline(settings.faults(), new Injector(testbed, stop), progress);
    Optional<String> failure = play(timeline);
    Duration took = timeline.elapsed();
    testbed.workload.stopProducer();
    testbed.job.close();
    Verdict verdict =
        auditor.audit(testbed.workload.admin().connection(), Workload.TOPIC, testbed.out);
    return Outcome.of(took, timeline.events(), samples, verdict, failure);
  }

  /** Runs until all is sent, read and healed. Returns why not, if it cannot. */
  private Optional<String> play(Timeline timeline) throws IOException {
    Testbed.Progress last = testbed.progress().orElseThrow();
    Duration lastMoved = Duration.ZERO;
    while (testbed.failure().isEmpty()) {
      boolean flowing = testbed.workload.isSending();
      Testbed.Progress now = testbed.progress().orElseThrow();
      samples.add(
          new Outcome.Sample(
              timeline.elapsed(), now.ordersSent(), now.record().state().counts().enriched()));
      timeline.advance(now, flowing && now.ordersSent() < settings.orders());
      if (!flowing
          && !timeline.isHealing()
          && now.record()
              .state()
              .consumed()
              .end()
              .reaches(testbed.workload.admin().endOffsets(Workload.TOPIC))) {
        break;
      }
      if (!now.equals(last)) {
        last = now;
        lastMoved = timeline.elapsed();
      } else if (timeline
              .elapsed()
              .minus(lastMoved)
              .compareTo(STALLED.plus(requireNonNullElse(settings.outage(), Duration.ZERO)))
          > 0) {
        return Optional.of(format("Nothing moved for %d minutes.", STALLED.toMinutes()));
      }
      pause();
    }
    return testbed.failure();
  }

  private void pause() {
    stop.pause(POLL);
    if (stop.isRaised()) {
      throw new RunFailedException("Stopped before the verdict.");
    }
  }
}
