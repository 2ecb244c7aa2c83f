package kiosko.simulator.runner;

import com.google.common.primitives.Longs;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.LongSupplier;
import kiosko.core.StoredJson;
import kiosko.core.failure.Causes;
import kiosko.core.failure.KioskoException;
import kiosko.core.kafka.KafkaConnection;
import kiosko.core.kafka.TopicAdmin;
import kiosko.core.time.StopSignal;
import kiosko.core.time.Time;
import kiosko.producer.generate.DataSet;
import kiosko.producer.generate.Shard;
import kiosko.producer.rate.RateProfile;
import kiosko.producer.send.GeneratedSource;
import kiosko.producer.send.RecordSource;
import kiosko.producer.send.SendObserver;
import kiosko.producer.send.SendSettings;
import kiosko.producer.send.TransactionalProducer;
import kiosko.simulator.process.ChildProcess;
import org.apache.commons.io.function.Uncheck;
import org.jline.utils.Signals;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** The producer's own process, so that a fault can kill it. On SIGTERM it commits and exits. */
final class ProducerMain {
  private static final Duration POLL = Duration.ofMillis(20);

  /** A trickle lasts about this long, within its bounds of orders a second. */
  private static final int TRICKLE_SECONDS = 2000;

  private static final int MIN_TRICKLE = 5;
  private static final int MAX_TRICKLE = 50;

  /**
   * Its one argument, as JSON.
   *
   * @param limitFile holds the number of orders past which they only trickle
   */
  record Settings(
      KafkaConnection kafka,
      String topic,
      DataSet dataSet,
      @Nullable UserInput input,
      long orders,
      RateProfile rate,
      boolean timedByClock,
      String limitFile) {}

  private ProducerMain() {}

  static List<String> command(Settings settings, Path log) {
    // This JVM's tuning, with its class archive, makes the producer's many starts quick.
    List<String> options = ManagementFactory.getRuntimeMXBean().getInputArguments();
    List<String> tuning = options.stream().filter(option -> option.startsWith("-XX:")).toList();
    return ChildProcess.javaCommand(tuning, log, ProducerMain.class, StoredJson.write(settings, 1));
  }

  public static void main(String[] arguments) {
    StopSignal stop = new StopSignal();
    Signals.register("TERM", stop::raise);
    try {
      send(
          StoredJson.read(
              arguments[0],
              Settings.class,
              1,
              new StoredJson.Subject(
                  "the producer's settings", "Only a simulation starts this class")),
          stop);
    } catch (RuntimeException e) {
      LoggerFactory.getLogger(ProducerMain.class).error("The producer failed", e);
      // The simulation quotes the log's last line.
      System.out.println(e instanceof KioskoException ? e.getMessage() : Causes.reason(e));
      System.exit(1);
    }
    System.exit(0);
  }

  private static void send(Settings given, StopSignal stop) {
    LongSupplier limit =
        () -> Long.parseLong(Uncheck.get(() -> Files.readString(Path.of(given.limitFile()))));
    RateProfile trickle =
        RateProfile.steady(
            (double)
                Longs.constrainToRange(given.orders() / TRICKLE_SECONDS, MIN_TRICKLE, MAX_TRICKLE));
    UserInput input = given.input();
    RecordSource users = input == null ? null : input.source(given.dataSet(), given.orders());
    for (long sent = 0; sent < given.orders() && !stop.isRaised(); ) {
      long released = Math.min(limit.getAsLong(), given.orders());
      boolean isReleased = sent < released;
      StopSignal pause = new StopSignal();
      Runnable watch =
          () -> {
            if (stop.isRaised() || (!isReleased && limit.getAsLong() != released)) {
              pause.raise();
            }
          };
      try (Time.Repeating watching = Time.SYSTEM.repeat("limit", POLL, watch)) {
        RateProfile rate = isReleased ? given.rate() : trickle;
        RecordSource source =
            users != null
                ? users
                : new GeneratedSource(
                    given.dataSet(),
                    given.orders(),
                    Shard.WHOLE,
                    given.timedByClock() ? rate : null);
        sent =
            TransactionalProducer.send(
                    new SendSettings(
                        given.kafka(),
                        given.topic(),
                        SendSettings.DEFAULT_PARTITIONS,
                        false,
                        rate,
                        null),
                    source.upTo(isReleased ? released : given.orders()),
                    SendObserver.NONE,
                    pause)
                .sent();
      } catch (KioskoException e) {
        // It may begin a phase just as the broker is killed.
        if (!TopicAdmin.isOutage(e)) {
          throw e;
        }
      }
    }
  }
}
