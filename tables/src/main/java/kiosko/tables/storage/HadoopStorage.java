package kiosko.tables.storage;

import com.google.common.collect.Lists;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import kiosko.core.time.Time;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.BulkDelete;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/** What a local folder and S3 both do through Hadoop's file system. */
abstract class HadoopStorage implements TableStorage {
  // Making a configuration parses Hadoop's XML defaults, which is too slow to do for each file.
  private static final Map<Map<String, String>, Configuration> CONFIGURATIONS =
      new ConcurrentHashMap<>();

  static Configuration configuration(Map<String, String> settings) {
    return CONFIGURATIONS.computeIfAbsent(
        settings,
        given -> {
          Configuration configuration = new Configuration();
          given.forEach(configuration::set);
          return configuration;
        });
  }

  FileSystem files() throws IOException {
    return root().getFileSystem(configuration(hadoopSettings()));
  }

  @Override
  public Time time() {
    return Time.SYSTEM;
  }

  @Override
  public FSDataInputStream open(Path file) throws IOException {
    return files().open(file);
  }

  @Override
  public FileStatus status(Path file) throws IOException {
    return files().getFileStatus(file);
  }

  @Override
  public void writeUnsynced(Path file, byte[] content) throws IOException {
    try (OutputStream bytes = files().create(file)) {
      bytes.write(content);
    }
  }

  @Override
  public void delete(List<Path> files) throws IOException {
    try (BulkDelete deleter = files().createBulkDelete(root())) {
      for (List<Path> some : Lists.partition(files, deleter.pageSize())) {
        for (Map.Entry<Path, String> failed : deleter.bulkDelete(some)) {
          throw new IOException("cannot delete " + failed.getKey() + ": " + failed.getValue());
        }
      }
    }
  }
}
