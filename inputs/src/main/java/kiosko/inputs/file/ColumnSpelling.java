package kiosko.inputs.file;

import static kiosko.core.text.Text.format;

import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import kiosko.core.text.Text;
import kiosko.schemas.pipeline.CsvSettings;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.Conversion;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.NullWords;
import kiosko.schemas.value.ValueType;
import org.jspecify.annotations.Nullable;

/**
 * Works out how one column is spelled. Every possible reading starts as a candidate, and each value
 * rules out those that cannot read it. If two are left that disagree on some value, the column is
 * ambiguous, and the user is asked.
 */
final class ColumnSpelling {
  private record Reading(
      Function<String, Optional<Object>> read, UnaryOperator<String> settingFor) {}

  private record Doubt(long line, String text, Object first, Object second) {}

  private final RowFile file;
  private final Field field;
  private final Conversion conversion;
  private List<Reading> readings;
  private @Nullable Doubt doubt;
  private long settledOn;
  private int chosen;
  private int currency;

  ColumnSpelling(RowFile file, Field field, CsvSettings settings, Conversion conversion) {
    this.file = file;
    this.field = field;
    this.conversion = conversion;
    this.readings = readings(field, settings);
  }

  private static List<Reading> readings(Field field, CsvSettings settings) {
    if (field.type().isNumber()) {
      Character declared = settings.decimalMark();
      // A spreadsheet that saves a long id as 1.23E+11 has lost its digits.
      return (declared == null ? Stream.of('.', ',') : Stream.of(declared))
          .map(
              mark ->
                  new Reading(
                      new NumberSpelling(mark, !field.type().isWholeNumber())::read,
                      text -> settings.setting("decimal_mark", mark.toString())))
          .toList();
    }
    if (field.type().isTime() && field.timeFormat() == null) {
      return Stream.of(TimeSpelling.values())
          .map(
              order ->
                  new Reading(order::read, text -> "format: \"" + order.patternFor(text) + "\""))
          .toList();
    }
    return List.of(new Reading(Optional::of, text -> ""));
  }

  boolean isOpen() {
    return readings.size() > 1;
  }

  void observe(long line, @Nullable Object value) {
    if (!isOpen() || !(value instanceof String text) || isNull(text)) {
      return;
    }
    Optional<Object> first = readings.get(0).read().apply(text);
    Optional<Object> second = readings.get(1).read().apply(text);
    if (first.isPresent() != second.isPresent()) {
      chosen = first.isPresent() ? 0 : 1;
      readings = List.of(readings.get(chosen));
      settledOn = line;
    } else if (doubt == null && !first.equals(second) && !isPlainInThisFile(text)) {
      doubt = new Doubt(line, text, first.orElseThrow(), second.orElseThrow());
    }
  }

  private boolean isPlainInThisFile(String text) {
    return field.type().isNumber() && !text.contains(",") && !file.mayGroupWithPoints();
  }

  /** Which of the two readings of a number the column's own values have chosen. */
  Optional<Integer> provenDecimalMark() {
    return field.type().isNumber() && settledOn > 0 ? Optional.of(chosen) : Optional.empty();
  }

  /** Ends the survey. */
  void settle(Optional<Integer> decimalMarkOfFile) {
    if (isOpen() && field.type().isNumber() && decimalMarkOfFile.isPresent()) {
      readings = List.of(readings.get(decimalMarkOfFile.get()));
    }
    if (isOpen() && doubt != null) {
      throw file.mistake(
          doubt.line(),
          format(
              "%s is %s, which is %s with %s and %s with %s. Nothing in the column settles it: set one of the two",
              field.name(),
              Text.quoted(doubt.text()),
              doubt.first(),
              readings.get(0).settingFor().apply(doubt.text()),
              doubt.second(),
              readings.get(1).settingFor().apply(doubt.text())));
    }
  }

  @Nullable Object read(long line, @Nullable Object value) {
    try {
      if (!(value instanceof String text)) {
        return conversion.applyNullable(value);
      }
      if (field.type().isNumber()) {
        requireOneCurrency(text);
      }
      return conversion.applyNullable(isNull(text) ? null : spelled(line, text));
    } catch (BadValueException e) {
      throw file.mistake(line, e.detail());
    }
  }

  private Object spelled(long line, String text) {
    if (field.type().isTime()
        && (text.equalsIgnoreCase(RowFile.INFINITY)
            || text.equalsIgnoreCase(RowFile.MINUS_INFINITY))) {
      throw new BadValueException(
          format(
              "%s is %s, which no %s can hold. Under valid, from may be -infinity and to infinity; any other column needs the type string, or to be left out",
              field.name(), Text.quoted(text), field.type()));
    }
    Optional<Object> value = readings.get(0).read().apply(text);
    // What a record may hold, such as a time with the name of its zone, a file may too.
    return field.type().isTime() && text.matches("\\d{4}-.*")
        ? value.orElse(text)
        : value.orElseThrow(() -> misfit(line, text));
  }

  private void requireOneCurrency(String text) {
    int sign = NumberSpelling.currencyOf(text);
    if (sign != 0 && currency != 0 && sign != currency) {
      throw new BadValueException(
          format(
              "%s is %s, but earlier ones are in %c, and two currencies cannot be summed",
              field.name(), Text.quoted(text), currency));
    }
    currency = sign == 0 ? currency : sign;
  }

  private BadValueException misfit(long line, String text) {
    String detail = conversion.misfit(text).detail();
    return new BadValueException(
        settledOn == 0 || settledOn > line
            ? detail
            : format("%s, as %s spells it", detail, file.locate(settledOn)));
  }

  private boolean isNull(String text) {
    return field.type().equals(ValueType.STRING)
        ? file.isNullMarker(text)
        : NullWords.isNull(text, field.type());
  }
}
