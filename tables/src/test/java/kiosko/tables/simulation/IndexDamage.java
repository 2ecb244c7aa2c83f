package kiosko.tables.simulation;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import kiosko.core.file.Folders;
import org.apache.commons.io.function.Uncheck;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;

/** Deletes and damages the index's files, in the simulated storage and in the machine's copy. */
final class IndexDamage {
  private static final Path STORED = new Path(MemoryStorage.ROOT, "_kiosko/index");

  final java.nio.file.Path copies =
      Uncheck.get(() -> Files.createTempDirectory("kiosko-simulation-"));

  private final Simulation simulation;
  private final SplittableRandom random;

  IndexDamage(Simulation simulation) {
    this.simulation = simulation;
    this.random = simulation.random.split();
  }

  void perhapsStrike() throws IOException {
    switch (random.nextInt(16)) {
      case 0 -> {
        simulation.log("the index is deleted");
        simulation.files.list(STORED, "").forEach(file -> simulation.files.delete(file.getPath()));
        Folders.delete(copies);
      }
      case 1 -> {
        simulation.log("the index's copy is deleted");
        Folders.delete(copies);
      }
      case 2, 3 -> damageStored();
      case 4, 5 -> damageCopy();
      default -> {}
    }
  }

  private void damageStored() throws IOException {
    List<FileStatus> files = simulation.files.list(STORED, "");
    if (!files.isEmpty()) {
      Path file = files.get(random.nextInt(files.size())).getPath();
      byte[] bytes = damaged(simulation.files.get(file).content());
      simulation.log(file + " is damaged");
      simulation.files.put(
          file,
          random.nextInt(3) == 0 ? Arrays.copyOf(bytes, 1 + bytes.length / 2) : bytes,
          Instant.EPOCH);
    }
  }

  /** In place, so that a job that has it open sees it. */
  private void damageCopy() throws IOException {
    try (Stream<java.nio.file.Path> all = Files.walk(Files.createDirectories(copies))) {
      List<java.nio.file.Path> files =
          all.filter(file -> file.toFile().isFile() && file.toFile().length() > 0)
              .sorted()
              .toList();
      if (!files.isEmpty()) {
        java.nio.file.Path file = files.get(random.nextInt(files.size()));
        simulation.log("the copy of " + file.getFileName() + " is damaged");
        Files.write(file, damaged(Files.readAllBytes(file)), StandardOpenOption.WRITE);
      }
    }
  }

  private byte[] damaged(byte[] content) {
    byte[] bytes = content.clone();
    int place = random.nextInt(bytes.length);
    if (random.nextBoolean()) {
      bytes[place] ^= (byte) (1 << random.nextInt(8));
    } else {
      Arrays.fill(bytes, place, bytes.length, (byte) 0);
    }
    return bytes;
  }
}
