package kiosko.schemas.value;

import java.util.List;
import java.util.function.LongSupplier;
import kiosko.core.Limits;
import org.jspecify.annotations.Nullable;

/** The limit on an order's items, and how messages name them. */
public final class Items {
  private Items() {}

  public static void requireCount(Field array, long count) {
    if (count > Limits.MAX_ITEMS) {
      throw new BadValueException(
          "%s has more than %,d items, the limit for one order", nameOf(array), Limits.MAX_ITEMS);
    }
  }

  /** Each item's row repeats the order's own text. That text is measured only in a large record. */
  public static void requireRoom(Field array, long count, int recordBytes, LongSupplier textBytes) {
    if (count * recordBytes > Limits.MAX_REPEATED_BYTES
        && count * textBytes.getAsLong() > Limits.MAX_REPEATED_BYTES) {
      throw new BadValueException(
          "the order's own text, repeated for the %,d items of %s, is more than %d MB, the limit for one order",
          count, nameOf(array), Limits.MAX_REPEATED_BYTES >> 20);
    }
  }

  /** As the record spells it. */
  public static String nameOf(Field array) {
    return array.from().get(array.from().size() - 1);
  }

  public static String describe(Field array, int index, String problem) {
    return nameOf(array) + "[" + index + "]: " + problem;
  }

  public static BadValueException failure(Field array, int index, BadValueException cause) {
    return new BadValueException(describe(array, index, cause.detail()));
  }

  /** The rows in what a reader gives for the array. A record that lacks it has no items. */
  @SuppressWarnings("unchecked")
  public static List<@Nullable Object[]> rowsIn(@Nullable Object array) {
    return array == null ? List.of() : (List<@Nullable Object[]>) array;
  }

  /** For an array where a single value is wanted. */
  public static String refusal(String name) {
    return name
        + " is an array, and a field holds one value. Leave it out, or for a row for each element name it under items";
  }
}
