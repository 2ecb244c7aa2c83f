package kiosko.schemas.pipeline;

import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.Items;
import org.jspecify.annotations.Nullable;

/** Where a pipeline's fields lie in one of Debezium's change events. */
public final class Envelope {
  public static final String BEFORE = "before";
  public static final String AFTER = "after";
  public static final String OPERATION = "op";

  /** What to tell a user whose records have one, and whose pipeline does not say so. */
  public static final String ADVICE =
      "It looks like a change event of Debezium's: set envelope: debezium";

  private Envelope() {}

  public static boolean hasItsMembers(Collection<String> names) {
    return names.containsAll(List.of(BEFORE, AFTER, OPERATION));
  }

  /** Whether some field is required, and no field's path starts at a member of a change event. */
  public static boolean isOverlookedBy(List<Field> fields) {
    List<Field> inValue =
        fields.stream().filter(field -> field.isInValue() && !field.from().isEmpty()).toList();
    return inValue.stream().anyMatch(field -> !field.nullable())
        && inValue.stream()
            .noneMatch(
                field ->
                    Set.of(BEFORE, AFTER, OPERATION, "source", "ts_ms")
                        .contains(field.path().get(0)));
  }

  /** Whether the fields are those of an event that Debezium's own transform has unwrapped. */
  public static boolean isFlattenedInto(List<Field> fields) {
    return fields.stream().anyMatch(field -> field.from().contains("__deleted"));
  }

  /** Debezium sends a placeholder for a large value that an update has left as it was. */
  public static void requireAvailable(@Nullable Object value, Field field) {
    if (value instanceof String text && text.equals("__debezium_unavailable_value")) {
      throw new BadValueException(
          "%s is not in this change: Debezium sent __debezium_unavailable_value for it. Set REPLICA IDENTITY FULL on the table",
          field.isOfItem() ? Items.nameOf(field) : field.name());
    }
  }

  /** The field with its path from the top of the event, for any change but a delete. */
  public static Field inAfter(Field field) {
    if (field.origin() == Field.Origin.ENVELOPE) {
      return field.at(Field.Origin.VALUE, field.from());
    }
    return field.isInValue() ? under(AFTER, field) : field;
  }

  /** The same for a delete, which has no use for the items. */
  public static Field inBefore(Field field) {
    return field.origin() == Field.Origin.VALUE ? under(BEFORE, field) : field.unread();
  }

  private static Field under(String member, Field field) {
    return field.at(
        field.origin(), Stream.concat(Stream.of(member), field.from().stream()).toList());
  }
}
