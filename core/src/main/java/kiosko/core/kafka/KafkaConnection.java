package kiosko.core.kafka;

import static java.util.stream.Collectors.toMap;

import com.google.common.collect.Maps;
import com.google.common.primitives.Ints;
import java.io.IOException;
import java.io.Reader;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import kiosko.core.failure.Causes;
import kiosko.core.failure.RefusedException;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** Where Kafka is, and the user's client properties. Those may hold secrets: never print them. */
public record KafkaConnection(String bootstrapServers, Map<String, String> clientProperties)
    implements Serializable {
  private static final Pattern REGISTRY_KEY =
      Pattern.compile("(schema\\.registry|basic\\.auth|bearer\\.auth)\\..*");
  // Strict, since a mistyped line may begin with a secret, and the name is printed.
  private static final Pattern LOGIN_MODULE =
      Pattern.compile("([\\w$.]+)\\s+(?i:required|requisite|sufficient|optional)\\b");

  public static KafkaConnection to(String bootstrapServers) {
    return new KafkaConnection(bootstrapServers, Map.of());
  }

  public static Map<String, String> readProperties(Path file) {
    Properties properties = new Properties();
    try (Reader reader = new UnicodeReader(Files.newInputStream(file))) {
      properties.load(reader);
    } catch (IOException | IllegalArgumentException e) {
      throw RefusedException.unreadable(file, e);
    }
    Map<String, String> settings =
        properties.stringPropertyNames().stream()
            .collect(toMap(name -> name, name -> properties.getProperty(name).strip()));
    requireLoginClasses(settings, file);
    return settings;
  }

  private static void requireLoginClasses(Map<String, String> settings, Path file) {
    Map<String, String> classes = new TreeMap<>(settings);
    classes.keySet().retainAll(AdminClientConfig.configNames());
    classes.keySet().removeIf(key -> !key.endsWith(".class"));
    Matcher module = LOGIN_MODULE.matcher(settings.getOrDefault("sasl.jaas.config", ""));
    if (settings.getOrDefault("security.protocol", "").matches("(?i)SASL_.*")
        && module.lookingAt()) {
      classes.put("sasl.jaas.config", module.group(1));
    }
    classes.values().removeIf(name -> name.contains("${"));
    classes.forEach((key, name) -> requireClass(name, key + " in " + file));
  }

  private static void requireClass(String name, String setting) {
    try {
      Class.forName(name, false, Thread.currentThread().getContextClassLoader());
    } catch (ClassNotFoundException | NoClassDefFoundError e) {
      throw new RefusedException(
          e,
          "%s needs the class %s, which is missing. Check the name, or put its jar in a folder and set KIOSKO_PLUGINS to that folder; spark-submit takes it with --jars.",
          setting,
          Causes.reason(e));
    }
  }

  /**
   * The settings of a Kafka client. The user's properties override {@code tuning}, and {@code
   * required} overrides both; the schema registry's are left out. The user's values appear as
   * variables that the client resolves, so read them from {@link #clientProperties}.
   */
  public Map<String, Object> config(Map<String, ?> tuning, Map<String, ?> required) {
    Map<String, Object> config = new HashMap<>(tuning);
    config.put("enable.metrics.push", false);
    // Kafka's clients refuse to start if one request may take longer than a whole call.
    Integer request = Ints.tryParse(clientProperties.getOrDefault("request.timeout.ms", ""));
    if (request != null) {
      for (String key : List.of("default.api.timeout.ms", "delivery.timeout.ms")) {
        config.computeIfPresent(key, (unused, own) -> Math.max((Integer) own, request + 1000));
      }
    }
    config.putAll(
        ClientFileProvider.variablesFor(
            Maps.filterKeys(clientProperties, key -> !REGISTRY_KEY.matcher(key).matches())));
    config.putAll(required);
    config.put("bootstrap.servers", bootstrapServers);
    return config;
  }

  @Override
  public String toString() {
    return bootstrapServers;
  }
}
