package kiosko.core.failure;

import static java.util.Objects.requireNonNull;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A failure whose message is a whole sentence for the user, and so needs no stack trace. */
public abstract sealed class KioskoException extends RuntimeException
    permits RefusedException, RunFailedException {
  KioskoException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }

  @Override
  public String getMessage() {
    return requireNonNull(super.getMessage());
  }

  /** Finds a KioskoException under the wrappers that Spark, Kafka and futures put around it. */
  public static Optional<KioskoException> within(Throwable failure) {
    return Causes.find(failure, KioskoException.class);
  }

  /** The message of a wrapped KioskoException, or else {@code opening} and the failure's reason. */
  public static String describe(Throwable failure, String opening) {
    return within(failure)
        .map(KioskoException::getMessage)
        .orElseGet(() -> opening + Causes.reason(failure) + ".");
  }
}
