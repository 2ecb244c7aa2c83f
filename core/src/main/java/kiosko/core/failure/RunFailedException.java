package kiosko.core.failure;

import static kiosko.core.text.Text.format;

import com.google.errorprone.annotations.FormatMethod;

/** The input was acceptable, but the run could not finish. */
public final class RunFailedException extends KioskoException {
  @FormatMethod
  public RunFailedException(String message, Object... values) {
    super(format(message, values), null);
  }

  @FormatMethod
  public RunFailedException(Throwable cause, String message, Object... values) {
    super(format(message, values), cause);
  }
}
