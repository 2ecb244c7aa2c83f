package kiosko.schemas.value;

import static java.util.Objects.requireNonNull;
import static kiosko.core.text.Text.format;

import com.google.errorprone.annotations.FormatMethod;

/** A record or a value does not fit. Dirty data throws millions, so it has no stack trace. */
public final class BadValueException extends RuntimeException {
  public BadValueException(String detail) {
    super(detail, null, false, false);
  }

  @FormatMethod
  public BadValueException(String detail, Object... values) {
    this(format(detail, values));
  }

  public String detail() {
    return requireNonNull(getMessage());
  }
}
