package kiosko.tables.index;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;

import com.google.common.hash.Hashing;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import kiosko.core.StoredJson;
import kiosko.core.file.Folders;
import kiosko.tables.storage.OutFolder;
import kiosko.tables.storage.TableStorage;
import org.apache.hadoop.fs.FileStatus;

/**
 * The index's files, in {@code _kiosko/index}. Runs are read and written on this machine: in that
 * same folder if the tables are here, and otherwise in a copy of it.
 */
final class IndexFolder {
  private static final String NAME = "index";
  private static final String MANIFEST = "manifest.json.gz";

  private final TableStorage storage;
  private final org.apache.hadoop.fs.Path stored;
  private final Path local;
  private final boolean isCopy;

  /** A copy gets a folder of its own under {@code copies}. */
  IndexFolder(OutFolder out, Path copies) {
    this.storage = out.storage();
    this.stored = out.state(NAME);
    this.isCopy = out.localState().isEmpty();
    this.local =
        out.localState()
            .map(state -> state.resolve(NAME))
            .orElseGet(
                () ->
                    copies.resolve(
                        Hashing.farmHashFingerprint64()
                            .hashString(out.location(), UTF_8)
                            .toString()));
  }

  RunWriter newRun(RunFile planned) throws IOException {
    return new RunWriter(local, planned);
  }

  /** Empty if it is missing or damaged. */
  Optional<Manifest> readManifest() throws IOException {
    return storage
        .readBytes(stored(MANIFEST))
        .flatMap(bytes -> StoredJson.unpack(bytes, Manifest.class, Manifest.FORMAT_VERSION));
  }

  /** Whether this machine has the file, at its full size. */
  boolean has(RunFile run) {
    return local.resolve(run.name()).toFile().length() == run.bytes();
  }

  /** Downloads it if need be. Empty if it is missing or cut short; its content is not checked. */
  Optional<SortedRun> open(RunFile run) throws IOException {
    if (isCopy && !has(run)) {
      try (InputStream bytes = storage.open(stored(run.name()))) {
        Path copy = Files.createDirectories(local).resolve(run.name());
        Files.copy(bytes, copy, StandardCopyOption.REPLACE_EXISTING);
      } catch (FileNotFoundException e) {
        return Optional.empty();
      }
    }
    return has(run)
        ? Optional.of(new SortedRun(run, FileChannel.open(local.resolve(run.name()))))
        : Optional.empty();
  }

  /** Stores the runs, then the manifest, and last deletes the runs that it has replaced. */
  void publish(Manifest manifest) throws IOException {
    Map<String, Long> sizes =
        isCopy
            ? storage
                .list(stored, "")
                .collect(toMap(file -> file.getPath().getName(), FileStatus::getLen))
            : Map.of();
    for (RunFile run : manifest.runs()) {
      if (isCopy && sizes.getOrDefault(run.name(), 0L) != run.bytes()) {
        storage.upload(local.resolve(run.name()), stored(run.name()));
      }
    }
    storage.replace(stored(MANIFEST), StoredJson.pack(manifest, Manifest.FORMAT_VERSION));
    storage.delete(
        sizes.keySet().stream()
            .filter(isNotAmong(manifest.runs()))
            .sorted()
            .map(this::stored)
            .toList());
  }

  /** Closes it, and deletes it from this machine. */
  void discard(SortedRun run) throws IOException {
    run.close();
    Files.deleteIfExists(local.resolve(run.info().name()));
  }

  /** Deletes from this machine what crashes have left. No run may be in the making. */
  void keepOnly(List<RunFile> runs) throws IOException {
    try (Stream<Path> files = Files.list(Files.createDirectories(local))) {
      for (Path file : files.toList()) {
        if (isNotAmong(runs).test(String.valueOf(file.getFileName()))) {
          Folders.delete(file);
        }
      }
    }
  }

  private static Predicate<String> isNotAmong(List<RunFile> runs) {
    return name ->
        !name.equals(MANIFEST) && runs.stream().noneMatch(run -> run.name().equals(name));
  }

  private org.apache.hadoop.fs.Path stored(String name) {
    return new org.apache.hadoop.fs.Path(stored, name);
  }
}
