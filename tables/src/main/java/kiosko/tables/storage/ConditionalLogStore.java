package kiosko.tables.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.delta.storage.S3SingleDriverLogStore;
import java.io.IOException;
import java.util.Iterator;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.s3a.S3AFileSystem;
import org.apache.hadoop.fs.store.audit.AuditSpan;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.services.s3.model.ListObjectsV2Request;

/**
 * Writes a Delta log entry in S3 only if there is none of that name. Delta's own looks first and
 * then writes, so a writer that stalls in between overwrites another's commit.
 */
public final class ConditionalLogStore extends S3SingleDriverLogStore {
  public ConditionalLogStore(Configuration configuration) {
    super(configuration);
  }

  @Override
  public void write(
      Path path, Iterator<String> lines, Boolean overwrite, Configuration configuration)
      throws IOException {
    if (overwrite) {
      super.write(path, lines, true, configuration);
      return;
    }
    // Whole, before the object is opened: closing it after a failure would commit a part.
    StringBuilder entry = new StringBuilder();
    lines.forEachRemaining(line -> entry.append(line).append('\n'));
    ObjectStore.createNew(path, entry.toString().getBytes(UTF_8), configuration);
  }

  /**
   * Has the store start the listing at {@code first}. Delta's own way to do that needs an earlier
   * Hadoop.
   */
  @Override
  public Iterator<FileStatus> listFrom(Path first, Configuration configuration) throws IOException {
    S3AFileSystem store = (S3AFileSystem) first.getFileSystem(configuration);
    String folder = store.pathToKey(first.getParent()) + "/";
    String key = folder + first.getName();
    ListObjectsV2Request request =
        ListObjectsV2Request.builder()
            .bucket(store.getBucket())
            .prefix(folder)
            .delimiter("/")
            .startAfter(key.substring(0, key.length() - 1))
            .build();
    try (AuditSpan span = store.createSpan("list_log", folder, null)) {
      return store
          .getS3AInternals()
          .getAmazonS3Client("to list from a key")
          .listObjectsV2Paginator(request)
          .contents()
          .stream()
          .filter(entry -> entry.key().compareTo(key) >= 0)
          .map(
              entry ->
                  new FileStatus(
                      entry.size(),
                      false,
                      1,
                      0,
                      entry.lastModified().toEpochMilli(),
                      new Path(first.getParent(), entry.key().substring(folder.length()))))
          .toList()
          .iterator();
    } catch (SdkException e) {
      throw new IOException(e);
    }
  }
}
