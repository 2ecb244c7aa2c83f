package kiosko.core.failure;

import static kiosko.core.text.Text.format;

import com.google.errorprone.annotations.FormatMethod;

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
}
