package kiosko.tables.storage;

import java.io.IOException;
import java.io.Serializable;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/**
 * The folder given as {@code --out}, and what lies where in it.
 *
 * @param location an absolute local path, or a URL
 * @param hadoopSettings may hold secrets: never print them
 */
public record OutFolder(String location, Map<String, String> hadoopSettings)
    implements Serializable {
  public static final String STATE = "_kiosko";

  /** What Hadoop and Delta need to be told to use a local folder quickly and safely. */
  public static final Map<String, String> LOCAL_SETTINGS =
      Map.of(
          "fs.file.impl",
          LocalFiles.class.getName(),
          "io.delta.kernel.logStore.file.impl",
          SyncedLogStore.class.getName());

  private static final Map<Map<String, String>, Configuration> CONFIGURATIONS =
      new ConcurrentHashMap<>();

  public static OutFolder local(java.nio.file.Path folder) {
    return new OutFolder(folder.toAbsolutePath().normalize().toString(), LOCAL_SETTINGS);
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

  /** Empty on object storage. */
  public Optional<java.nio.file.Path> localPath() {
    return location.startsWith("/")
        ? Optional.of(java.nio.file.Path.of(location))
        : Optional.empty();
  }

  public Configuration hadoop() {
    return CONFIGURATIONS.computeIfAbsent(
        hadoopSettings,
        settings -> {
          Configuration configuration = new Configuration();
          settings.forEach(configuration::set);
          return configuration;
        });
  }

  public FileSystem files() throws IOException {
    return root().getFileSystem(hadoop());
  }

  private Path root() {
    return localPath().isPresent() ? new Path("file", null, location) : new Path(location);
  }

  @Override
  public String toString() {
    return location;
  }
}
