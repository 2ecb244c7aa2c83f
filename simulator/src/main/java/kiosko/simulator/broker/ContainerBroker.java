package kiosko.simulator.broker;

import static java.util.Objects.requireNonNull;

import java.util.Locale;
import java.util.Properties;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.core.config.Configurator;
import org.apache.logging.log4j.core.config.DefaultConfiguration;
import org.slf4j.LoggerFactory;

/**
 * The broker of the Compose stack. It takes {@code CLUSTER_ID} and {@code KAFKA_*} variables as
 * Kafka's own image does, but starts in the safe order of {@link KafkaNode}.
 */
public final class ContainerBroker {
  private static final String PREFIX = "KAFKA_";

  private ContainerBroker() {}

  /** Kafka's own threads keep the process alive. */
  public static void main(String[] arguments) {
    // A container logs to its console.
    Configurator.reconfigure(new DefaultConfiguration());
    Configurator.setRootLevel(Level.WARN);
    try {
      KafkaNode node =
          new KafkaNode(
              settings(), requireNonNull(System.getenv("CLUSTER_ID"), "CLUSTER_ID is not set"));
      Runtime.getRuntime().addShutdownHook(new Thread(node::close));
      System.out.println("Kafka is ready.");
    } catch (Exception e) {
      LoggerFactory.getLogger(ContainerBroker.class).error("The broker did not start", e);
      Runtime.getRuntime().halt(1);
    }
  }

  /** {@code KAFKA_NUM_PARTITIONS} is {@code num.partitions}. */
  private static Properties settings() {
    Properties settings = new Properties();
    for (String name : System.getenv().keySet()) {
      if (name.startsWith(PREFIX)) {
        String key = name.substring(PREFIX.length()).toLowerCase(Locale.ROOT).replace('_', '.');
        settings.setProperty(key, System.getenv(name));
      }
    }
    return settings;
  }
}
