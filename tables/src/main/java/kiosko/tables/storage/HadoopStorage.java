package kiosko.tables.storage;

import com.google.common.collect.Lists;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.Map;
import kiosko.core.time.Time;
import kiosko.inputs.hadoop.HadoopConfigurations;
import org.apache.hadoop.fs.BulkDelete;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/** What a local folder and S3 both do through Hadoop's file system. */
abstract class HadoopStorage implements TableStorage {
  FileSystem files() throws IOException {
    return root().getFileSystem(HadoopConfigurations.of(hadoopSettings()));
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
