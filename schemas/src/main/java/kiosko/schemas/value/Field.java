package kiosko.schemas.value;

import static java.util.Objects.requireNonNullElse;

import java.io.Serializable;
import java.time.ZoneId;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import kiosko.core.text.Names;
import org.jspecify.annotations.Nullable;

/**
 * A column, and where its values come from.
 *
 * @param name as the tables spell it
 * @param from the path to it within its origin, as the user spelled it
 * @param format a date pattern, or the name of an {@link Epoch} or of a {@link DecimalEncoding}
 * @param timezone overrides the pipeline's
 */
public record Field(
    String name,
    ValueType type,
    boolean nullable,
    List<String> from,
    @Nullable String format,
    @Nullable ZoneId timezone,
    Origin origin)
    implements Serializable {
  /** The part of a record that a field is read from. */
  public enum Origin {
    /** The record's value, the order in its envelope, or a file's row. */
    VALUE,
    /**
     * The array of items. A reader gives a list with a row for each, and the column numbers them.
     */
    ITEMS,
    /** One element of that array. */
    ITEM,
    KEY,
    HEADER,
    TIMESTAMP,
    /** What an envelope holds beside the order. */
    ENVELOPE,
    /** No reader fills it. */
    NONE
  }

  public Field(
      String name,
      ValueType type,
      boolean nullable,
      List<String> from,
      @Nullable String format,
      @Nullable ZoneId timezone) {
    this(name, type, nullable, from, format, timezone, Origin.VALUE);
  }

  public Field(
      String name, ValueType type, boolean nullable, List<String> from, @Nullable String format) {
    this(name, type, nullable, from, format, null);
  }

  public static Field required(String name, ValueType type) {
    return new Field(Names.normalize(name), type, false, List.of(name), null);
  }

  public static Field optional(String name, ValueType type) {
    return new Field(Names.normalize(name), type, true, List.of(name), null);
  }

  /** The same column, read from elsewhere. */
  public Field at(Origin otherOrigin, List<String> path) {
    return new Field(name, type, nullable, path, format, timezone, otherOrigin);
  }

  /** The same column, which readers pass over. It keeps the ordinals of the others as they are. */
  public Field unread() {
    return at(Origin.NONE, from);
  }

  /** Whether its path starts at the top of what is read. */
  public boolean isInValue() {
    return origin == Origin.VALUE || origin == Origin.ITEMS;
  }

  /** Whether it has a value for each item, and not one for the order. */
  public boolean isOfItem() {
    return origin == Origin.ITEM || origin == Origin.ITEMS;
  }

  /** Whether it is read from the record, once for the order. */
  public boolean isOfOrder() {
    return origin != Origin.NONE && !isOfItem();
  }

  public boolean isTextOfOrder() {
    return isOfOrder() && type.equals(ValueType.STRING);
  }

  public ZoneId zoneOr(ZoneId pipelineZone) {
    return requireNonNullElse(timezone, pipelineZone);
  }

  /** The path in the form that names are compared in. */
  public List<String> path() {
    return from.stream().map(Names::normalize).toList();
  }

  /** The name of the flat file's column that holds it. */
  public String flatName() {
    return String.join("_", path());
  }

  public static List<String> names(List<Field> fields) {
    return fields.stream().map(Field::name).toList();
  }

  public static int[] ordinals(List<Field> fields, Predicate<Field> wanted) {
    return IntStream.range(0, fields.size()).filter(i -> wanted.test(fields.get(i))).toArray();
  }
}
