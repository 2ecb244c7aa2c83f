package kiosko.inputs.columnar;

import kiosko.schemas.value.ValueType;
import org.jspecify.annotations.Nullable;

/**
 * A column of someone else's table, or a member of a struct in it.
 *
 * @param name a member's is its path, joined by points
 * @param type the type that holds its values; null if it is read only when named, or never
 * @param unreadableAs what it is, such as "a list", if no field can hold it
 */
public record ExternalColumn(String name, @Nullable ValueType type, @Nullable String unreadableAs) {
  public static ExternalColumn of(String name, @Nullable ValueType type) {
    return new ExternalColumn(name, type, null);
  }

  public static ExternalColumn unreadable(String name, String what) {
    return new ExternalColumn(name, null, what);
  }

  public static ExternalColumn struct(String name) {
    return unreadable(name, "a struct, whose members are read with from: " + name + ".MEMBER");
  }

  /** This column as a member of a struct. */
  public ExternalColumn within(String struct) {
    return new ExternalColumn(struct + "." + name, null, unreadableAs);
  }
}
