package kiosko.tables.storage;

import java.io.IOException;
import java.io.Serializable;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import kiosko.inputs.hadoop.LocalFiles;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/**
 * The folder given as {@code --out}, and what lies where in it.
 *
 * @param location an absolute path, or an {@code s3a://} URL
 * @param settings what Hadoop needs to reach it. They may hold keys: never print them
 */
public record OutFolder(String location, Map<String, String> settings) implements Serializable {
  private static final String STATE = "_kiosko";
  private static final Map<Map<String, String>, Configuration> HADOOP = new ConcurrentHashMap<>();

  public static OutFolder local(java.nio.file.Path folder) {
    return new OutFolder(
        folder.toAbsolutePath().normalize().toString(),
        com.google.common.collect.ImmutableMap.<String, String>builder()
            .putAll(LocalFiles.SETTINGS)
            .put("io.delta.kernel.logStore.file.impl", SyncedLogStore.class.getName())
            .buildOrThrow());
  }

  public boolean isLocal() {
    return !location.startsWith(ObjectStore.SCHEME);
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

  /**
   * The folder of the job's own files, which its lock guards. Only a local {@code --out} has one.
   */
  public java.nio.file.Path stateFolder() {
    com.google.common.base.Preconditions.checkState(isLocal(), "%s is not local", location);
    return java.nio.file.Path.of(location, STATE);
  }

  public Configuration hadoop() {
    return HADOOP.computeIfAbsent(
        settings,
        given -> {
          Configuration configuration = new Configuration();
          given.forEach(configuration::set);
          return configuration;
        });
  }

  public FileSystem files() throws IOException {
    return root().getFileSystem(hadoop());
  }

  /** Forces a file, and its name in its folder, to disk. An object is safe once it is closed. */
  public void sync(Path file) throws IOException {
    if (isLocal()) {
      LocalFiles.force(LocalFiles.toLocal(file));
      LocalFiles.force(LocalFiles.toLocal(file.getParent()));
    }
  }

  private Path root() {
    return isLocal() ? new Path("file", null, location) : new Path(location);
  }

  @Override
  public String toString() {
    return location;
  }
}
