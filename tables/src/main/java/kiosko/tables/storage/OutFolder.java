package kiosko.tables.storage;

import static kiosko.core.failure.Setting.OUT;

import java.io.Serializable;
import java.util.Optional;
import kiosko.core.failure.RefusedException;
import kiosko.inputs.hadoop.HadoopConfigurations;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;

/** The job's output folder, and what lies where in it. */
public record OutFolder(TableStorage storage) implements Serializable {
  private static final String STATE = "_kiosko";

  public static OutFolder local(java.nio.file.Path folder) {
    return new OutFolder(new LocalStorage(folder));
  }

  /** An absolute path, or an {@code s3a://} URL. */
  public String location() {
    return storage.toString();
  }

  public Path enriched() {
    return new Path(storage.root(), "enriched");
  }

  public Path rejected() {
    return new Path(storage.root(), "rejected");
  }

  public Path current() {
    return new Path(storage.root(), "current");
  }

  /** The folder of the job's own files. */
  public Path state() {
    return new Path(storage.root(), STATE);
  }

  public Path state(String name) {
    return new Path(state(), name);
  }

  /** The log of Spark and Kafka, if the folder is local. Earlier ones add a number to its name. */
  public Path jobLog() {
    return state("job.log");
  }

  /** {@link #state()}, if it is on this machine. */
  public Optional<java.nio.file.Path> localState() {
    return storage.localFolder().map(folder -> folder.resolve(STATE));
  }

  public Configuration hadoop() {
    return HadoopConfigurations.of(storage.hadoopSettings());
  }

  /** Refuses if another job is writing here. */
  public WriterLock lock() {
    return storage
        .tryLock(state())
        .orElseThrow(
            () ->
                new RefusedException(
                    "Another job is writing to %s. Stop it first, or choose another %s.",
                    this, OUT));
  }

  public boolean isLocked() {
    return storage.isLocked(state());
  }

  @Override
  public String toString() {
    return location();
  }
}
