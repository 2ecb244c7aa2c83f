package kiosko.tables.storage;

import static kiosko.core.failure.Setting.OUT;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.FileAlreadyExistsException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import kiosko.core.failure.Causes;
import kiosko.core.failure.RefusedException;
import org.apache.hadoop.fs.EtagSource;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FSDataOutputStreamBuilder;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Options;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.s3a.RemoteFileChangedException;
import org.apache.hadoop.fs.s3a.S3AFileSystem;
import org.apache.hadoop.fs.store.audit.AuditSpan;
import org.apache.hadoop.util.functional.FutureIO;
import software.amazon.awssdk.core.exception.ApiCallAttemptTimeoutException;
import software.amazon.awssdk.core.exception.ApiCallTimeoutException;
import software.amazon.awssdk.core.exception.SdkClientException;
import software.amazon.awssdk.core.exception.SdkServiceException;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.ListObjectsV2Request;
import software.amazon.awssdk.services.s3.model.S3Object;

/** A folder in S3, or in a store that speaks its protocol. */
public final class S3Storage extends HadoopStorage {
  private final String url;
  private final Map<String, String> settings;

  public S3Storage(String url, Map<String, String> sparkSettings, Map<String, String> environment) {
    if (!url.matches("s3a://[\\w.-]+(/.*)?")) {
      // Not quoted, since such a URL may hold keys.
      throw new RefusedException(
          "%s must be a local folder or s3a://BUCKET/FOLDER, with no keys in it.", OUT);
    }
    this.url = url.replaceAll("/*$", "") + "/";
    this.settings = S3Settings.resolve(url, sparkSettings, environment);
  }

  @Override
  public Path root() {
    return new Path(url);
  }

  @Override
  public Map<String, String> hadoopSettings() {
    return settings;
  }

  @Override
  public FSDataInputStream open(Path file, long length) throws IOException {
    return length == 0
        ? open(file)
        : FutureIO.awaitFuture(
            files()
                .openFile(file)
                .optLong(Options.OpenFileOptions.FS_OPTION_OPENFILE_LENGTH, length)
                .build());
  }

  /** Has the store start the listing at that name, which Hadoop's API cannot ask for. */
  @Override
  public Stream<FileStatus> list(Path folder, String firstName) throws IOException {
    S3AFileSystem store = (S3AFileSystem) files();
    String prefix = store.pathToKey(folder) + "/";
    String first = prefix + firstName;
    ListObjectsV2Request request =
        ListObjectsV2Request.builder()
            .bucket(store.getBucket())
            .prefix(prefix)
            .delimiter("/")
            .startAfter(first.substring(0, first.length() - 1))
            .build();
    S3Client client = store.getS3AInternals().getAmazonS3Client("to list from a key");
    try (AuditSpan span = store.createSpan("list", prefix, null)) {
      List<S3Object> objects =
          store
              .createStoreContext()
              .getInvoker()
              .retry(
                  "list",
                  prefix,
                  true,
                  () -> client.listObjectsV2Paginator(request).contents().stream().toList());
      return objects.stream()
          .filter(object -> object.key().compareTo(first) >= 0 && !object.key().equals(prefix))
          .map(
              object ->
                  new FileStatus(
                      object.size(),
                      false,
                      1,
                      0,
                      object.lastModified().toEpochMilli(),
                      new Path(
                          folder, new Path(null, null, object.key().substring(prefix.length())))));
    }
  }

  /**
   * Writes with {@code If-None-Match}, so that the store itself refuses a name that is taken. An
   * object with the same content counts as written: when a reply is lost, the client sends the
   * request again, and is refused because of its own first attempt.
   */
  @Override
  public void createNew(Path file, byte[] content) throws IOException {
    FSDataOutputStreamBuilder<?, ?> builder = files().createFile(file);
    try (OutputStream object =
        builder
            .overwrite(true)
            .must(Options.CreateFileOptionKeys.FS_OPTION_CREATE_CONDITIONAL_OVERWRITE, true)
            .build()) {
      object.write(content);
    } catch (RemoteFileChangedException preconditionFailed) {
      if (!hasContent(file, content)) {
        FileAlreadyExistsException taken = new FileAlreadyExistsException(file.toString());
        taken.initCause(preconditionFailed);
        throw taken;
      }
    }
  }

  @Override
  public void replace(Path file, byte[] content) throws IOException {
    writeUnsynced(file, content);
  }

  @Override
  public void upload(java.nio.file.Path local, Path file) throws IOException {
    files().copyFromLocalFile(false, true, new Path(local.toUri()), file);
  }

  /** The store's own tag, which takes no download. */
  @Override
  public String contentTag(Path file) throws IOException {
    return ((EtagSource) status(file)).getEtag();
  }

  @Override
  public boolean isOutage(Throwable failure) {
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

  @Override
  public String toString() {
    return url;
  }

  private boolean hasContent(Path file, byte[] content) throws IOException {
    try (InputStream object = open(file)) {
      return Arrays.equals(object.readAllBytes(), content);
    } catch (FileNotFoundException deletedSince) {
      return false;
    }
  }
}
