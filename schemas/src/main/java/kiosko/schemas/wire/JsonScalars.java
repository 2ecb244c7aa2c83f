package kiosko.schemas.wire;

import java.math.BigDecimal;

/**
 * Takes a field's texts and whole numbers before objects are made of them. Each method returns what
 * to leave in the record's row.
 */
public interface JsonScalars {
  /** Gives what {@link JsonTree} would. */
  JsonScalars OBJECTS =
      new JsonScalars() {
        @Override
        public Object text(char[] chars, int start, int length) {
          return new String(chars, start, length);
        }

        @Override
        public Object whole(long value) {
          return BigDecimal.valueOf(value);
        }
      };

  /** The array is used again for the next text. */
  Object text(char[] chars, int start, int length);

  Object whole(long value);

  /** For a field of the items: its next value is of the item with this index. */
  default void moveToItem(int index) {}
}
