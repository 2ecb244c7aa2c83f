package kiosko.tables.storage;

import static kiosko.core.failure.Setting.CONF;

import com.google.common.base.Strings;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import kiosko.core.failure.RefusedException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider;
import org.apache.hadoop.fs.s3a.TemporaryAWSCredentialsProvider;

/** Hadoop's settings for S3, from the environment and the user's own. */
final class S3Settings {

  private static final String SPARK_PREFIX = "spark.hadoop.";
  private static final String PROVIDER = "fs.s3a.aws.credentials.provider";
  private static final String ENDPOINT = "fs.s3a.endpoint";
  private static final Map<String, String> VARIABLES =
      Map.of(
          "AWS_ACCESS_KEY_ID", "fs.s3a.access.key",
          "AWS_SECRET_ACCESS_KEY", "fs.s3a.secret.key",
          "AWS_SESSION_TOKEN", "fs.s3a.session.token",
          "AWS_ENDPOINT_URL", ENDPOINT,
          "AWS_REGION", "fs.s3a.endpoint.region");
  private static final Map<String, String> DEFAULTS =
      Map.of(
          // Hadoop's own chain goes on to ask the cloud's metadata address, wherever it runs.
          PROVIDER,
          TemporaryAWSCredentialsProvider.NAME + "," + SimpleAWSCredentialsProvider.NAME,
          "fs.s3a.input.stream.type",
          "classic",
          "fs.s3a.fast.upload.buffer",
          "array",
          "fs.s3a.retry.limit",
          "4",
          "fs.s3a.attempts.maximum",
          "2");

  private S3Settings() {}

  /**
   * Spark's {@code spark.hadoop.*} settings override the environment, which overrides Hadoop's site
   * file.
   */
  static Map<String, String> resolve(
      String url, Map<String, String> sparkSettings, Map<String, String> environment) {
    Map<String, String> settings = new HashMap<>();
    VARIABLES.forEach(
        (variable, key) ->
            Optional.ofNullable(Strings.emptyToNull(environment.get(variable)))
                .ifPresent(value -> settings.put(key, value)));
    sparkSettings.forEach(
        (key, value) -> {
          if (key.startsWith(SPARK_PREFIX)) {
            settings.put(key.substring(SPARK_PREFIX.length()), value);
          }
        });
    Set<String> given = new HashSet<>(settings.keySet());
    given.addAll(setBySite());
    if (given.stream()
        .noneMatch(
            key ->
                key.matches(
                    ".*(access\\.key|credentials\\.provider|credential\\.provider\\.path)"))) {
      throw new RefusedException(
          "There are no keys for %s. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or name a provider with %s %s=CLASS.",
          url, CONF, SPARK_PREFIX + PROVIDER);
    }
    Map<String, String> defaults = new HashMap<>(DEFAULTS);
    defaults.put("fs.s3a.path.style.access", Boolean.toString(given.contains(ENDPOINT)));
    defaults.keySet().removeAll(given);
    settings.putAll(defaults);
    return Map.copyOf(settings);
  }

  private static List<String> setBySite() {
    Configuration site = new Configuration(false);
    site.addResource("core-site.xml");
    return List.copyOf(site.getPropsWithPrefix("").keySet());
  }
}
