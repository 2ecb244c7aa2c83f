package kiosko.inputs.columnar;

import java.util.List;
import kiosko.schemas.value.ValueType;
import kiosko.schemas.value.ValueType.Kind;
import org.jspecify.annotations.Nullable;

/**
 * A column of an external table, or a member of a struct in it.
 *
 * @param name for a member, its path joined by dots
 * @param type the type that holds its values; null if it is read only when named, or never
 * @param unreadableAs what it is, such as "a list", if no field can hold it
 */
public record ExternalColumn(String name, @Nullable ValueType type, @Nullable String unreadableAs) {
  /** A member of a struct is read only when a field names it. */
  static ExternalColumn of(List<String> path, @Nullable ValueType type) {
    return new ExternalColumn(String.join(".", path), path.size() == 1 ? type : null, null);
  }

  static ExternalColumn unreadable(List<String> path, String what) {
    return new ExternalColumn(String.join(".", path), null, what);
  }

  static ExternalColumn struct(List<String> path) {
    return unreadable(
        path, "a struct, whose members are read with from: " + String.join(".", path) + ".MEMBER");
  }

  /** One column, named {@code merged}, for two that different files of a table hold. */
  ExternalColumn merge(String merged, ExternalColumn other) {
    return new ExternalColumn(
        merged,
        type == null || other.type == null ? null : commonType(type, other.type),
        unreadableAs != null ? unreadableAs : other.unreadableAs);
  }

  /** The narrowest type that holds both: text, unless they are equal or both exact numbers. */
  private static ValueType commonType(ValueType one, ValueType other) {
    if (one.equals(other)) {
      return one;
    }
    if (one.isWholeNumber() && other.isWholeNumber()) {
      return ValueType.of(Kind.LONG);
    }
    if (!isExactNumber(one) || !isExactNumber(other)) {
      return ValueType.STRING;
    }
    int scale = Math.max(one.scale(), other.scale());
    return ValueDecoder.decimal(Math.max(wholeDigits(one), wholeDigits(other)) + scale, scale);
  }

  private static boolean isExactNumber(ValueType type) {
    return type.isWholeNumber() || type.kind() == Kind.DECIMAL;
  }

  private static int wholeDigits(ValueType type) {
    return switch (type.kind()) {
      case INT -> 10;
      case LONG -> 19;
      default -> type.precision() - type.scale();
    };
  }
}
