package kiosko.tables.storage;

import com.google.common.base.Suppliers;
import java.io.IOException;
import java.io.Serializable;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/** The folder given as {@code --out}, by its absolute path, and what lies where in it. */
public record OutFolder(String location) implements Serializable {
  private static final String STATE = "_kiosko";

  /** What Hadoop and Delta need to be told to use a local folder quickly and safely. */
  public static final Map<String, String> LOCAL_SETTINGS =
      Map.of(
          "fs.file.impl",
          LocalFiles.class.getName(),
          "io.delta.kernel.logStore.file.impl",
          SyncedLogStore.class.getName());

  private static final Supplier<Configuration> HADOOP =
      Suppliers.memoize(
          () -> {
            Configuration configuration = new Configuration();
            LOCAL_SETTINGS.forEach(configuration::set);
            return configuration;
          });

  public static OutFolder local(java.nio.file.Path folder) {
    return new OutFolder(folder.toAbsolutePath().normalize().toString());
  }

  public Path enriched() {
    return new Path(root(), "enriched");
  }

  public Path rejected() {
    return new Path(root(), "rejected");
  }

  /** A file or folder of the job's own. */
  public Path state(String name) {
    return new Path(new Path(root(), STATE), name);
  }

  /** The folder of the job's own files, which its lock guards. */
  public java.nio.file.Path stateFolder() {
    return java.nio.file.Path.of(location, STATE);
  }

  public static Configuration hadoop() {
    return HADOOP.get();
  }

  public FileSystem files() throws IOException {
    return root().getFileSystem(hadoop());
  }

  private Path root() {
    return new Path("file", null, location);
  }

  @Override
  public String toString() {
    return location;
  }
}
