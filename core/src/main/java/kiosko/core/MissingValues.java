package kiosko.core;

import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds what a stored record lacks. Jackson makes a missing value null, which would fail much
 * later, with no word of the damaged file.
 */
final class MissingValues {
  private MissingValues() {}

  /** The name of the first value, at any depth, that is null without being {@link Nullable}. */
  static Optional<String> firstIn(@Nullable Object value, String name) {
    if (value == null) {
      return Optional.of(name);
    }
    if (value instanceof Map<?, ?> map) {
      return firstIn(map.values(), name);
    }
    if (value instanceof Collection<?> elements) {
      return elements.stream()
          .flatMap(element -> firstIn(element, "an element of " + name).stream())
          .findFirst();
    }
    return value instanceof Record
        ? Stream.of(value.getClass().getRecordComponents())
            .flatMap(component -> firstInComponent(value, component).stream())
            .findFirst()
        : Optional.empty();
  }

  private static Optional<String> firstInComponent(Object record, RecordComponent component) {
    try {
      Method accessor = component.getAccessor();
      accessor.setAccessible(true);
      Object value = accessor.invoke(record);
      return value == null && component.getAnnotatedType().isAnnotationPresent(Nullable.class)
          ? Optional.empty()
          : firstIn(value, component.getName());
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("Cannot read " + component, e);
    }
  }
}
