package kiosko.core.failure;

import static kiosko.core.text.Text.format;

import com.google.errorprone.annotations.FormatMethod;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/** The input cannot be accepted; trying again will not help until the user changes it. */
public final class RefusedException extends KioskoException {
  @FormatMethod
  public RefusedException(String message, Object... values) {
    super(format(message, values), null);
  }

  @FormatMethod
  public RefusedException(Throwable cause, String message, Object... values) {
    super(format(message, values), cause);
  }

  public static RefusedException unreadable(Path file, Throwable cause) {
    String reason = Causes.reason(cause);
    return Causes.has(cause, NoSuchFileException.class)
        ? new RefusedException(cause, "%s.", reason)
        : new RefusedException(cause, "Cannot read %s: %s.", file, reason);
  }
}
