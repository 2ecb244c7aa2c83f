package kiosko.tables.simulation;

import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;
import kiosko.core.time.Time;
import kiosko.tables.storage.TableStorage;
import kiosko.tables.storage.WriterLock;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;

/** One process's access to the simulated files. A fault may hit any operation. */
final class MemoryStorage implements TableStorage {
  static final Path ROOT = new Path("memory://store/out");

  interface Write {
    void apply() throws IOException;
  }

  private final Simulation simulation;
  private final SimulatedProcess process;
  private final MemoryFiles files;

  MemoryStorage(Simulation simulation, SimulatedProcess process) {
    this.simulation = simulation;
    this.process = process;
    this.files = simulation.files;
  }

  @Override
  public Path root() {
    return ROOT;
  }

  @Override
  public Map<String, String> hadoopSettings() {
    throw new UnsupportedOperationException("Spark cannot read these files");
  }

  @Override
  public Time time() {
    return process;
  }

  @Override
  public RandomGenerator random() {
    return simulation.random;
  }

  @Override
  public FSDataInputStream open(Path file) throws IOException {
    read("open", file);
    return MemoryFiles.stream(files.get(file).content());
  }

  @Override
  public FileStatus status(Path file) throws IOException {
    read("stat", file);
    return files.get(file).status();
  }

  @Override
  public Stream<FileStatus> list(Path folder, String firstName) throws IOException {
    read("list", folder);
    return files.list(folder, firstName).stream();
  }

  @Override
  public void createNew(Path file, byte[] content) throws IOException {
    write(
        "create",
        file,
        () -> {
          if (files.exists(file)) {
            throw new FileAlreadyExistsException(file.toString());
          }
          simulation.put(file, content);
        });
  }

  @Override
  public void replace(Path file, byte[] content) throws IOException {
    write("replace", file, () -> simulation.put(file, content));
  }

  /** In a folder this takes two steps, and so can be torn. */
  @Override
  public void writeUnsynced(Path file, byte[] content) throws IOException {
    if (isLockExclusive()) {
      replace(file, Arrays.copyOf(content, content.length / 2));
    }
    replace(file, content);
  }

  @Override
  public void delete(List<Path> doomed) throws IOException {
    for (Path file : doomed) {
      write("delete", file, () -> simulation.delete(file));
    }
  }

  @Override
  public boolean isLockExclusive() {
    return !simulation.isObjectStore;
  }

  @Override
  public Optional<WriterLock> tryLock(Path folder) {
    return isLockExclusive()
        ? simulation.tryLockFolder(process)
        : TableStorage.super.tryLock(folder);
  }

  @Override
  public String toString() {
    return ROOT.toString();
  }

  private void read(String operation, Path path) throws IOException {
    if (begin(operation, path, false) != Fault.NONE) {
      throw new InjectedFailure();
    }
  }

  void write(String operation, Path path, Write write) throws IOException {
    Fault fault = begin(operation, path, true);
    if (fault == Fault.NONE || fault == Fault.LOST_REPLY) {
      write.apply();
    } else if (fault == Fault.LATE_WRITE) {
      simulation.later(
          path,
          () -> {
            try {
              simulation.log("late " + operation + " " + path);
              write.apply();
            } catch (IOException refused) {
              // Nobody is waiting for the answer.
            }
          });
    }
    if (fault != Fault.NONE) {
      throw new InjectedFailure();
    }
  }

  /** Lets other threads run, and returns the fault that the operation itself must act out. */
  private Fault begin(String operation, Path path, boolean isWrite) {
    process.sleep(simulation.latency());
    Fault fault = process.isFaulty() ? simulation.drawFault(path, isWrite) : Fault.NONE;
    boolean isRoutine =
        !isWrite || (operation.equals("create") && path.getName().startsWith("part-"));
    if (!isRoutine || fault != Fault.NONE) {
      simulation.log(
          process + " " + operation + " " + path + (fault == Fault.NONE ? "" : " " + fault));
    }
    if (fault == Fault.CRASH) {
      process.crash();
    } else if (fault == Fault.PAUSE) {
      simulation.pauseAndStartAnother(process);
      return Fault.NONE;
    }
    return fault;
  }

  static final class InjectedFailure extends IOException {
    InjectedFailure() {
      super("injected failure");
    }
  }
}
