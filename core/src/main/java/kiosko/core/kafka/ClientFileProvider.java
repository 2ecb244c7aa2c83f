package kiosko.core.kafka;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.base.Splitter;
import com.google.common.collect.Maps;
import java.io.File;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigData;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.provider.ConfigProvider;

/**
 * Carries the settings of the user's client file to a Kafka client, on the driver or on an
 * executor.
 *
 * <p>Spark and Kafka's clients may log settings, and hide only those with certain names. So all
 * values travel in one setting of such a name, and each setting is a variable that the client
 * resolves here. That happens just before it logs in, so this is also where an executor learns
 * which OAuth endpoints it may use.
 */
public final class ClientFileProvider implements ConfigProvider {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final String PROVIDERS = AbstractConfig.CONFIG_PROVIDERS_CONFIG;
  private static final String NAME = "kiosko";
  private static final String PARAMETER = "secrets";

  private Map<String, String> settings = Map.of();

  /** What to give a client in place of these settings. */
  static Map<String, String> variablesFor(Map<String, String> settings) {
    Map<String, String> variables = new HashMap<>();
    if (!settings.isEmpty()) {
      settings.keySet().stream()
          .filter(key -> !key.startsWith(PROVIDERS))
          .forEach(key -> variables.put(key, "${" + NAME + ":" + key + "}"));
      String own = PROVIDERS + "." + NAME;
      variables.put(PROVIDERS, NAME);
      variables.put(own + ".class", ClientFileProvider.class.getName());
      variables.put(own + ".param." + PARAMETER, JSON.valueToTree(settings).toString());
    }
    return variables;
  }

  @Override
  public void configure(Map<String, ?> parameters) {
    try {
      Map<String, String> given =
          JSON.readValue(String.valueOf(parameters.get(PARAMETER)), new TypeReference<>() {});
      // Kafka resolves variables once, so those of the user's own providers are resolved here.
      settings = new AbstractConfig(new ConfigDef(), given, false).originalsStrings();
    } catch (JsonProcessingException e) {
      throw new IllegalStateException(e);
    }
    allow("url", settings, UnaryOperator.identity());
    allow("file", settings, path -> new File(path).getAbsolutePath());
  }

  @Override
  public ConfigData get(String path) {
    return new ConfigData(settings);
  }

  @Override
  public ConfigData get(String path, Set<String> keys) {
    return new ConfigData(Maps.filterKeys(settings, keys::contains));
  }

  @Override
  public void close() {}

  /** Kafka's OAuth client opens only the URLs and files that a system property lists. */
  private static synchronized void allow(
      String kind, Map<String, String> settings, UnaryOperator<String> spelling) {
    String property = "org.apache.kafka.sasl.oauthbearer.allowed." + kind + "s";
    Stream<String> named =
        settings.entrySet().stream()
            .filter(entry -> entry.getKey().matches("sasl\\.oauthbearer\\..*\\." + kind))
            .map(entry -> spelling.apply(entry.getValue().strip()));
    Stream<String> allowed =
        Splitter.on(',').omitEmptyStrings().splitToStream(System.getProperty(property, ""));
    System.setProperty(property, Stream.concat(allowed, named).distinct().collect(joining(",")));
  }
}
