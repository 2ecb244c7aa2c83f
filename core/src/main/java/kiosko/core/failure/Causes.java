package kiosko.core.failure;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Throwables;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.util.Optional;

/** Looks through the layers of a wrapped exception. */
public final class Causes {
  private Causes() {}

  public static <T extends Throwable> Optional<T> find(Throwable failure, Class<T> type) {
    return Throwables.getCausalChain(failure).stream()
        .filter(type::isInstance)
        .map(type::cast)
        .findFirst();
  }

  public static boolean has(Throwable failure, Class<? extends Throwable> type) {
    return find(failure, type).isPresent();
  }

  /** The innermost reason, in one line and without a final full stop. */
  public static String reason(Throwable failure) {
    // On S3, the cause beneath this one speaks only of a precondition, and names no file.
    Optional<FileAlreadyExistsException> taken = find(failure, FileAlreadyExistsException.class);
    if (taken.isPresent()) {
      return taken.get().getFile() + " already exists";
    }
    Throwable root = Throwables.getRootCause(failure);
    // The message of each of these is only a path.
    if (root instanceof NoSuchFileException missing) {
      return missing.getFile() + " does not exist";
    }
    if (root instanceof AccessDeniedException denied) {
      return "no permission for " + denied.getFile();
    }
    if (root instanceof NotDirectoryException file) {
      return file.getFile() + " is not a folder";
    }
    if (root instanceof DirectoryNotEmptyException folder) {
      return folder.getFile() + " is not empty";
    }
    String message = requireNonNullElse(root.getMessage(), "");
    String line = message.lines().findFirst().orElse(root.getClass().getSimpleName());
    return line.replaceAll("\\.$", "");
  }
}
