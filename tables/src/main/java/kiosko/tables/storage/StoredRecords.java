package kiosko.tables.storage;

import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import kiosko.core.StoredJson;
import kiosko.core.failure.Causes;
import kiosko.core.failure.RefusedException;
import org.jspecify.annotations.Nullable;

/**
 * Checks the records that {@link StoredJson} reads. Jackson makes a missing value null, which would
 * fail much later, with no word of the damaged file.
 */
public final class StoredRecords {
  private StoredRecords() {}

  /** Refuses a damaged source of truth. {@code remedy} is a sentence without its full stop. */
  public static <T> T require(String what, String remedy, Supplier<T> parser) {
    try {
      T stored = parser.get();
      Optional<String> missing = missingIn(stored, "its content");
      if (missing.isEmpty()) {
        return stored;
      }
      throw new IllegalArgumentException(missing.get() + " is missing");
    } catch (RuntimeException e) {
      if (e instanceof RefusedException && e.getCause() == null) {
        // An unknown format version, which has a remedy of its own.
        throw e;
      }
      throw new RefusedException(
          e, "Cannot read %s: it is damaged (%s). %s.", what, Causes.reason(e), remedy);
    }
  }

  /** Empty if it is damaged, or of an unknown format version. */
  public static <T> Optional<T> unpack(byte[] packed, Class<T> type, int formatVersion) {
    return ifIntact(() -> StoredJson.unpack(packed, type, formatVersion));
  }

  /** The same for any other way of parsing. */
  static <T> Optional<T> ifIntact(Supplier<Optional<T>> parser) {
    try {
      return parser.get().filter(stored -> missingIn(stored, "").isEmpty());
    } catch (RuntimeException damaged) {
      return Optional.empty();
    }
  }

  /** The name of the first value, at any depth, that is null without being {@link Nullable}. */
  private static Optional<String> missingIn(@Nullable Object value, String name) {
    if (value == null) {
      return Optional.of(name);
    }
    if (value instanceof Map<?, ?> map) {
      return missingIn(map.values(), name);
    }
    if (value instanceof Collection<?> elements) {
      return elements.stream()
          .flatMap(element -> missingIn(element, "an element of " + name).stream())
          .findFirst();
    }
    return value instanceof Record
        ? Stream.of(value.getClass().getRecordComponents())
            .flatMap(component -> missingInComponent(value, component).stream())
            .findFirst()
        : Optional.empty();
  }

  private static Optional<String> missingInComponent(Object record, RecordComponent component) {
    try {
      Method accessor = component.getAccessor();
      accessor.setAccessible(true);
      Object value = accessor.invoke(record);
      return value == null && component.getAnnotatedType().isAnnotationPresent(Nullable.class)
          ? Optional.empty()
          : missingIn(value, component.getName());
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("Cannot read " + component, e);
    }
  }
}
