package kiosko.core.failure;

import static kiosko.core.text.Text.format;

import com.google.errorprone.annotations.FormatMethod;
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
    return new RefusedException(cause, "Cannot read %s: %s.", file, Causes.reason(cause));
  }
}
