package kiosko.core.failure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CausesTest {
  @Test
  void aFailureOfTheFileSystemSaysWhatIsWrongWithThePath(@TempDir Path folder) throws IOException {
    Path file = Files.createFile(folder.resolve("file"));
    Path missing = folder.resolve("missing");

    assertThat(reasonOf(() -> Files.size(missing))).isEqualTo(missing + " does not exist");
    assertThat(reasonOf(() -> Files.createFile(file))).isEqualTo(file + " already exists");
    assertThat(reasonOf(() -> list(file))).isEqualTo(file + " is not a folder");
    assertThat(reasonOf(() -> Files.delete(folder))).isEqualTo(folder + " is not empty");
  }

  @Test
  void aNameThatIsTakenInAnObjectStoreIsNamed() {
    FileAlreadyExistsException taken = new FileAlreadyExistsException("s3a://shop/1.json");
    taken.initCause(new IOException("Status Code: 412"));

    assertThat(Causes.reason(new UncheckedIOException(taken)))
        .isEqualTo("s3a://shop/1.json already exists");
  }

  private static List<Path> list(Path folder) throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      return files.toList();
    }
  }

  private static String reasonOf(ThrowingCallable action) {
    return Causes.reason(new IllegalStateException(catchThrowable(action)));
  }
}
