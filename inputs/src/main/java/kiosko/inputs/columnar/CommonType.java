package kiosko.inputs.columnar;

import kiosko.schemas.value.ValueType;
import kiosko.schemas.value.ValueType.Kind;

/** The type for a column that has another type in each of two files. */
public final class CommonType {
  private CommonType() {}

  /** The narrowest that holds the values of both, which is text unless both are exact numbers. */
  public static ValueType of(ValueType one, ValueType other) {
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
