package kiosko.inputs.hadoop;

import com.google.common.base.Suppliers;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.StandardOpenOption;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.permission.FsPermission;

/**
 * Hadoop's local file system without its checksum files, and without a {@code chmod} process a
 * file.
 */
public final class LocalFiles extends LocalFileSystem {
  /** What Hadoop and Delta need to be told to use a local folder quickly and safely. */
  public static final Map<String, String> SETTINGS =
      Map.of(
          "fs.file.impl",
          LocalFiles.class.getName(),
          // spark-submit has already put Hadoop's own in the cache.
          "fs.file.impl.disable.cache",
          "true");

  private static final Supplier<Configuration> CONFIGURATION =
      Suppliers.memoize(
          () -> {
            Configuration configuration = new Configuration();
            SETTINGS.forEach(configuration::set);
            return configuration;
          });

  public static Configuration configuration() {
    return CONFIGURATION.get();
  }

  public LocalFiles() {
    super(new Raw());
    setWriteChecksum(false);
    setVerifyChecksum(false);
  }

  public static void force(java.nio.file.Path fileOrFolder) throws IOException {
    try (FileChannel channel = FileChannel.open(fileOrFolder, StandardOpenOption.READ)) {
      channel.force(true);
    }
  }

  public static java.nio.file.Path toLocal(Path path) {
    return java.nio.file.Path.of(path.toUri().getPath());
  }

  private static final class Raw extends RawLocalFileSystem {
    @Override
    public void setPermission(Path path, FsPermission permission) {
      // The umask has already done this.
    }

    @Override
    public boolean rename(Path source, Path target) throws IOException {
      // Delta renames a checkpoint into place, and must never find a torn one.
      if (target.getParent().getName().equals("_delta_log")) {
        force(toLocal(source));
      }
      return super.rename(source, target);
    }
  }
}
