package kiosko.schemas.value;

import static java.util.Objects.requireNonNullElse;

import java.io.Serializable;
import java.time.ZoneId;
import java.util.List;
import kiosko.core.text.Names;
import org.jspecify.annotations.Nullable;

/**
 * A column, and where its values come from.
 *
 * @param name as the tables spell it
 * @param from the path to it in a record or file, as the user spelled it
 * @param timeFormat a date pattern or the name of an {@link Epoch}
 * @param timezone overrides the pipeline's
 */
public record Field(
    String name,
    ValueType type,
    boolean nullable,
    List<String> from,
    @Nullable String timeFormat,
    @Nullable ZoneId timezone)
    implements Serializable {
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
}
