package kiosko.inputs.hadoop;

import java.util.Map;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.permission.FsPermission;

/** Hadoop's local file system, without checksum files or a {@code chmod} process for each file. */
public final class LocalFiles extends LocalFileSystem {
  /** Makes Hadoop use this class, even if spark-submit has already cached Hadoop's own. */
  public static final Map<String, String> SETTINGS =
      Map.of("fs.file.impl", LocalFiles.class.getName(), "fs.file.impl.disable.cache", "true");

  public LocalFiles() {
    super(new Raw());
    setWriteChecksum(false);
    setVerifyChecksum(false);
  }

  public static java.nio.file.Path toLocal(Path path) {
    return java.nio.file.Path.of(path.toUri().getPath());
  }

  private static final class Raw extends RawLocalFileSystem {
    @Override
    public void setPermission(Path path, FsPermission permission) {
      // The umask has already done this.
    }
  }
}
