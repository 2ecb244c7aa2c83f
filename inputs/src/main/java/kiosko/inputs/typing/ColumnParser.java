package kiosko.inputs.typing;

import static kiosko.core.failure.Setting.DECIMAL_MARK;
import static kiosko.core.text.Text.format;

import com.google.common.base.CharMatcher;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import kiosko.core.text.Text;
import kiosko.inputs.file.RowFile;
import kiosko.schemas.pipeline.CsvSettings;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.Conversion;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.NullWords;
import kiosko.schemas.value.ValueType;
import org.jspecify.annotations.Nullable;

/**
 * Parses one column, once it has detected the column's decimal mark or date order. Both candidates
 * start open, and the first value that only one can read decides. If none decides, and the two
 * disagree on some value, the column is refused as ambiguous.
 */
final class ColumnParser {
  private static final CharMatcher DIGIT = CharMatcher.inRange('0', '9');

  private record Candidate(
      Function<String, Optional<Object>> read, UnaryOperator<String> settingFor) {}

  private record Ambiguity(long line, String text, Object first, Object second) {}

  private final RowFile file;
  private final Field field;
  private final Conversion conversion;
  private List<Candidate> candidates;
  private @Nullable Ambiguity ambiguity;
  private long decidedOnLine;
  private int chosen;
  private String currency = "";

  ColumnParser(RowFile file, Conversion conversion, CsvSettings settings) {
    this.file = file;
    this.field = conversion.field();
    this.conversion = conversion;
    this.candidates = candidates(field, settings);
  }

  private static List<Candidate> candidates(Field field, CsvSettings settings) {
    if (field.type().isNumber() && field.format() == null) {
      Character declared = settings.decimalMark();
      // A spreadsheet that saves a long id as 1.23E+11 has lost its digits.
      boolean allowExponent = !field.type().isWholeNumber();
      List<Character> marks = declared == null ? List.of('.', ',') : List.of(declared);
      return marks.stream()
          .map(
              mark ->
                  new Candidate(
                      new NumberParser(mark, allowExponent)::read,
                      text -> settings.spell(DECIMAL_MARK, mark.toString())))
          .toList();
    }
    if (field.type().isTime() && field.format() == null) {
      return Stream.of(TimeParser.values())
          .map(
              order ->
                  new Candidate(order::read, text -> "format: \"" + order.patternFor(text) + "\""))
          .toList();
    }
    return List.of(new Candidate(Optional::of, text -> ""));
  }

  boolean isUndecided() {
    return candidates.size() > 1;
  }

  void observe(long line, @Nullable Object value) {
    if (!isUndecided()
        || !(value instanceof String text)
        || isNull(text)
        || (field.type().isNumber() && DIGIT.matchesAllOf(text))) {
      return;
    }
    Optional<Object> first = candidates.get(0).read().apply(text);
    Optional<Object> second = candidates.get(1).read().apply(text);
    if (first.isPresent() != second.isPresent()) {
      chosen = first.isPresent() ? 0 : 1;
      candidates = List.of(candidates.get(chosen));
      decidedOnLine = line;
    } else if (ambiguity == null && !first.equals(second) && !isUnambiguousInThisFile(text)) {
      ambiguity = new Ambiguity(line, text, first.orElseThrow(), second.orElseThrow());
    }
  }

  private boolean isUnambiguousInThisFile(String text) {
    return field.type().isNumber() && !text.contains(",") && !file.mayGroupWithPoints();
  }

  /** The index of the decimal mark that this column's own values decided on, if they did. */
  Optional<Integer> provenDecimalMark() {
    return field.type().isNumber() && decidedOnLine > 0 ? Optional.of(chosen) : Optional.empty();
  }

  /** Ends detection. A column that is still undecided takes the file's decimal mark, if any. */
  void decide(Optional<Integer> decimalMarkOfFile) {
    if (isUndecided() && field.type().isNumber() && decimalMarkOfFile.isPresent()) {
      chosen = decimalMarkOfFile.get();
      candidates = List.of(candidates.get(chosen));
    }
    if (isUndecided() && ambiguity != null) {
      throw file.mistake(
          ambiguity.line(),
          "%s is %s, which is %s with %s and %s with %s. Nothing in the column settles it: set one of the two",
          field.name(),
          Text.quoted(ambiguity.text()),
          ambiguity.first(),
          candidates.get(0).settingFor().apply(ambiguity.text()),
          ambiguity.second(),
          candidates.get(1).settingFor().apply(ambiguity.text()));
    }
  }

  /** Which candidate it reads with, once detection has ended. */
  int chosen() {
    return chosen;
  }

  /** Thread-safe once detection has ended. */
  @Nullable Object read(long line, @Nullable Object value) {
    try {
      if (!(value instanceof String text)) {
        return conversion.applyNullable(value);
      }
      return conversion.applyNullable(isNull(text) ? null : parse(line, text));
    } catch (BadValueException e) {
      throw file.mistake(line, "%s", e.detail());
    }
  }

  private Object parse(long line, String text) {
    if (field.type().isTime()
        && (text.equalsIgnoreCase(RowFile.INFINITY)
            || text.equalsIgnoreCase(RowFile.MINUS_INFINITY))) {
      throw new BadValueException(
          "%s is %s, which no %s can hold. Under valid, from may be -infinity and to infinity; any other column needs the type string, or to be left out",
          field.name(), Text.quoted(text), field.type());
    }
    return candidates
        .get(0)
        .read()
        .apply(text)
        // Conversion also reads ISO times with a zone name, as it does in a record.
        .or(
            () ->
                Optional.of(text)
                    .filter(unused -> field.type().isTime() && text.matches("\\d{4}-.*")))
        .orElseThrow(() -> mismatch(line, text));
  }

  /** Call it with each value, in order. */
  void requireOneCurrency(long line, @Nullable Object value) {
    if (!field.type().isNumber() || !(value instanceof String text)) {
      return;
    }
    String sign = NumberParser.currencyOf(text);
    if (!sign.isEmpty() && !currency.isEmpty() && !sign.equals(currency)) {
      throw file.mistake(
          line,
          "%s is %s, but earlier ones are in %s, and two currencies cannot be summed",
          field.name(),
          Text.quoted(text),
          currency);
    }
    currency = sign.isEmpty() ? currency : sign;
  }

  private BadValueException mismatch(long line, String text) {
    String detail = conversion.mismatch(text).detail();
    return new BadValueException(
        decidedOnLine == 0 || decidedOnLine > line
            ? detail
            : format("%s, as %s spells it", detail, file.locate(decidedOnLine)));
  }

  private boolean isNull(String text) {
    return field.type().equals(ValueType.STRING)
        ? file.isNullMarker(text)
        : NullWords.isNull(text, field.type());
  }
}
