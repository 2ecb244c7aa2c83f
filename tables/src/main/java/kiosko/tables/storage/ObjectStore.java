package kiosko.tables.storage;

import com.google.common.base.Strings;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.FileAlreadyExistsException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import kiosko.core.failure.Causes;
import kiosko.core.failure.RefusedException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataOutputStreamBuilder;
import org.apache.hadoop.fs.Options;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.s3a.RemoteFileChangedException;
import org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider;
import org.apache.hadoop.fs.s3a.TemporaryAWSCredentialsProvider;
import software.amazon.awssdk.core.exception.ApiCallAttemptTimeoutException;
import software.amazon.awssdk.core.exception.ApiCallTimeoutException;
import software.amazon.awssdk.core.exception.SdkClientException;
import software.amazon.awssdk.core.exception.SdkServiceException;

/** An {@code --out} in S3, or in a store that speaks its protocol. */
public final class ObjectStore {
  public static final String SCHEME = "s3a://";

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

  private ObjectStore() {}

  /**
   * Spark's {@code spark.hadoop.*} settings go over the environment, and that over Hadoop's site
   * file.
   */
  public static OutFolder folder(
      String url, Map<String, String> sparkSettings, Map<String, String> environment) {
    if (!url.matches(SCHEME + "[\\w.-]+(/.*)?")) {
      // Not quoted, since such a URL may hold keys.
      throw new RefusedException(
          "--out must be a local folder or s3a://BUCKET/FOLDER, with no keys in it.");
    }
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
          "There are no keys for %s. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or name a provider with --conf %s=CLASS.",
          url, SPARK_PREFIX + PROVIDER);
    }
    Map<String, String> defaults = new HashMap<>(DEFAULTS);
    defaults.put("fs.s3a.path.style.access", Boolean.toString(given.contains(ENDPOINT)));
    defaults.keySet().removeAll(given);
    settings.putAll(defaults);
    settings.put("io.delta.kernel.logStore.s3a.impl", ConditionalLogStore.class.getName());
    return new OutFolder(url.replaceAll("/*$", "") + "/", Map.copyOf(settings));
  }

  /** Whether the failure is the store's being away or busy, which waiting may cure. */
  public static boolean isOutage(Throwable failure) {
    Optional<SdkServiceException> answer = Causes.find(failure, SdkServiceException.class);
    return answer.isPresent()
        ? answer.get().isThrottlingException()
            || Set.of(500, 502, 503, 504).contains(answer.get().statusCode())
        : Causes.find(failure, SdkClientException.class)
            .filter(
                client ->
                    client instanceof ApiCallTimeoutException
                        || client instanceof ApiCallAttemptTimeoutException
                        || client.getCause() instanceof IOException)
            .isPresent();
  }

  /**
   * Writes an object with {@code If-None-Match}, so that the store itself refuses a name that is
   * taken. An object that has this very content counts as written: when a reply is lost, the client
   * sends the request again, and is refused because of its own first attempt.
   */
  public static void createNew(Path path, byte[] content, Configuration hadoop) throws IOException {
    FSDataOutputStreamBuilder<?, ?> builder = path.getFileSystem(hadoop).createFile(path);
    try (OutputStream object =
        builder
            .overwrite(true)
            .must(Options.CreateFileOptionKeys.FS_OPTION_CREATE_CONDITIONAL_OVERWRITE, true)
            .build()) {
      object.write(content);
    } catch (RemoteFileChangedException preconditionFailed) {
      if (hasContent(path, content, hadoop)) {
        return;
      }
      FileAlreadyExistsException taken = new FileAlreadyExistsException(path.toString());
      taken.initCause(preconditionFailed);
      throw taken;
    }
  }

  private static boolean hasContent(Path path, byte[] content, Configuration hadoop)
      throws IOException {
    try (InputStream object = path.getFileSystem(hadoop).open(path)) {
      return Arrays.equals(object.readAllBytes(), content);
    } catch (FileNotFoundException deletedSince) {
      return false;
    }
  }

  private static List<String> setBySite() {
    Configuration site = new Configuration(false);
    site.addResource("core-site.xml");
    return List.copyOf(site.getPropsWithPrefix("").keySet());
  }
}
