package kiosko.schemas.kafka;

import static java.util.stream.Collectors.toMap;

import com.google.common.primitives.Ints;
import java.io.IOException;
import java.io.Reader;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Stream;
import kiosko.schemas.failure.Causes;
import kiosko.schemas.failure.RefusedException;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** Where Kafka is, and the user's client properties. Those may hold secrets: never print them. */
public record KafkaConnection(String bootstrapServers, Map<String, String> clientProperties)
    implements Serializable {
  public static KafkaConnection to(String bootstrapServers) {
    return new KafkaConnection(bootstrapServers, Map.of());
  }

  public static Map<String, String> readProperties(Path file) {
    Properties properties = new Properties();
    try (Reader reader = new UnicodeReader(Files.newInputStream(file))) {
      properties.load(reader);
    } catch (IOException | IllegalArgumentException e) {
      throw new RefusedException(e, "Cannot read %s: %s.", file, Causes.reason(e));
    }
    return properties.stringPropertyNames().stream()
        .collect(toMap(name -> name, name -> properties.getProperty(name).strip()));
  }

  /** The user's properties go over {@code tuning}, and under what the guarantee {@code needs}. */
  public Map<String, Object> config(Map<String, ?> tuning, Map<String, ?> needs) {
    Map<String, Object> config = new HashMap<>(tuning);
    config.put("enable.metrics.push", false);
    // Kafka's clients refuse to start if one request may take longer than a whole call.
    Integer request = Ints.tryParse(clientProperties.getOrDefault("request.timeout.ms", ""));
    if (request != null) {
      Stream.of("default.api.timeout.ms", "delivery.timeout.ms")
          .forEach(
              key ->
                  config.computeIfPresent(
                      key, (unused, own) -> Math.max((Integer) own, request + 1000)));
    }
    config.putAll(clientProperties);
    config.putAll(needs);
    config.put("bootstrap.servers", bootstrapServers);
    return config;
  }

  @Override
  public String toString() {
    return bootstrapServers;
  }
}
