package kiosko.simulator.runner;

import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.List;
import kiosko.core.StoredJson;
import kiosko.core.failure.Causes;
import kiosko.core.failure.KioskoException;
import kiosko.core.kafka.KafkaConnection;
import kiosko.core.time.StopSignal;
import kiosko.producer.generate.DataSet;
import kiosko.producer.generate.Shard;
import kiosko.producer.rate.RateProfile;
import kiosko.producer.send.GeneratedSource;
import kiosko.producer.send.SendObserver;
import kiosko.producer.send.SendSettings;
import kiosko.producer.send.TransactionalProducer;
import kiosko.simulator.process.ChildProcess;
import org.jline.utils.Signals;
import org.slf4j.LoggerFactory;

/** The producer's own process, so that a fault can kill it. On SIGTERM it commits and exits. */
final class ProducerMain {
  /** Its one argument, as JSON. */
  record Settings(
      KafkaConnection kafka,
      DataSet dataSet,
      long orders,
      RateProfile rate,
      boolean timedByClock) {}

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
      send(StoredJson.read(arguments[0], Settings.class, 1, "the producer's settings"), stop);
    } catch (RuntimeException e) {
      LoggerFactory.getLogger(ProducerMain.class).error("The producer failed", e);
      // The simulation quotes the log's last line.
      System.out.println(e instanceof KioskoException ? e.getMessage() : Causes.reason(e));
      System.exit(1);
    }
    System.exit(0);
  }

  private static void send(Settings given, StopSignal stop) {
    int partitions = SendSettings.DEFAULT_PARTITIONS;
    RateProfile eventClock = given.timedByClock() ? given.rate() : null;
    TransactionalProducer.send(
        new SendSettings(given.kafka(), Workload.TOPIC, partitions, false, given.rate(), null),
        new GeneratedSource(given.dataSet(), given.orders(), Shard.WHOLE, eventClock),
        SendObserver.NONE,
        stop);
  }
}
