package kiosko.inputs.dimension;

import static java.util.Objects.requireNonNull;
import static kiosko.core.text.Text.format;

import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import kiosko.core.failure.RefusedException;
import kiosko.core.text.Names;
import kiosko.core.text.Text;
import kiosko.schemas.pipeline.DimensionSpec;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;
import kiosko.schemas.value.ValueType.Kind;

/** Refuses a join whose keys convert to the order's type, but could hardly ever match. */
record JoinTypes(DimensionSpec spec, String fileName, List<Field> inFile, ZoneId zone) {
  /** {@code values} are the dimension's, in the type of the order's column {@code key}. */
  void requireMatchable(Field key, List<Object> values) {
    String column = requireNonNull(spec.join().get(key.name()));
    if (key.type().kind() == Kind.TIMESTAMP && mayHaveTimeOfDay(key)) {
      boolean localDays = allStartADay(values, zone);
      if (localDays || allStartADay(values, ZoneOffset.UTC)) {
        boolean asPeriods = localDays && spec.join().size() > 1 && spec.valid() == null;
        String advice = asPeriods ? daysAsPeriods(key, column) : joinOnDay(key);
        throw new RefusedException(
            "%s: %s is a timestamp, and %s in %s holds days, so only an order at midnight could match. %s",
            spec.place(), key.name(), column, fileName, advice);
      }
    } else if (key.type().equals(ValueType.STRING)) {
      inFile.stream()
          .filter(stored -> stored.name().equals(Names.normalize(column)))
          .forEach(stored -> requireMatchableText(key, stored, values));
    }
  }

  private void requireMatchableText(Field key, Field stored, List<Object> values) {
    boolean times = stored.type().kind() == Kind.TIMESTAMP;
    // pandas stores whole numbers as doubles, and Oracle as decimals with places.
    if (times
        || (stored.type().isNumber()
            && values.stream()
                .allMatch(text -> text.toString().matches("-?\\d+\\.(0+|\\d+E\\d+)")))) {
      throw new RefusedException(
          "%s: %s is text, and %s in %s is a %s, which as text is %s and would hardly ever match. Give %s the type %s, or store the column as text.",
          spec.place(),
          key.name(),
          stored.name(),
          fileName,
          stored.type(),
          Text.quoted(values.get(0)),
          key.name(),
          times ? "timestamp" : "long");
    }
  }

  private static boolean mayHaveTimeOfDay(Field key) {
    String pattern = key.format();
    return pattern == null || (pattern.matches(".*[HhKk_].*") && !pattern.equals("epoch_days"));
  }

  private static boolean allStartADay(List<Object> instants, ZoneId zone) {
    return instants.stream().allMatch(instant -> History.startsADay((Instant) instant, zone));
  }

  private static String daysAsPeriods(Field key, String column) {
    return format(
        "Take %s out of join, and add beside it: valid: {at: %s, from: %s, to: %3$s, to_inclusive: true}",
        key.name(), key.name(), Text.quoted(column));
  }

  private String joinOnDay(Field key) {
    String pattern = key.format();
    ZoneId own = key.zoneOr(zone);
    return format(
        "Join on %s_day in its place, and add that below %1$s: %1$s_day: {type: %s, from: %s%s%s}",
        key.name(),
        key.nullable() ? "\"date?\"" : "date",
        Text.quoted(String.join(".", key.from())),
        pattern == null ? "" : ", format: " + Text.quoted(pattern),
        // Without a timezone, an order at midnight UTC would be read as that date in UTC.
        own.normalized().equals(ZoneOffset.UTC) && key.timezone() == null
            ? ""
            : ", timezone: " + Text.quoted(own));
  }
}
