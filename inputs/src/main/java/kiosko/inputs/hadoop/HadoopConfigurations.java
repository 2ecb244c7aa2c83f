package kiosko.inputs.hadoop;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.conf.Configuration;

/** Making a configuration parses Hadoop's XML defaults, which is too slow to do for each file. */
public final class HadoopConfigurations {
  private static final Map<Map<String, String>, Configuration> CACHE = new ConcurrentHashMap<>();

  private HadoopConfigurations() {}

  /** The result is shared, so do not change it. */
  public static Configuration of(Map<String, String> settings) {
    return CACHE.computeIfAbsent(
        settings,
        given -> {
          Configuration configuration = new Configuration();
          given.forEach(configuration::set);
          return configuration;
        });
  }
}
