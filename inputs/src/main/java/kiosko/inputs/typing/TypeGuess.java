package kiosko.inputs.typing;

import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.NullWords;
import kiosko.schemas.value.ValueType;
import kiosko.schemas.value.ValueType.Kind;
import org.jspecify.annotations.Nullable;

/** The narrowest type that holds every value of a column. Only drafts of a pipeline use it. */
public final class TypeGuess {
  private static final List<NumberParser> NUMBER_PARSERS =
      List.of(new NumberParser('.', false), new NumberParser(',', false));

  private TypeGuess() {}

  public static Field of(String name, List<@Nullable String> values) {
    // 00000000 is a null date, but here it is more likely a code.
    Predicate<String> isNull =
        text -> NullWords.isNull(text, ValueType.of(Kind.DATE)) && !text.matches("0+");
    List<String> present =
        values.stream().filter(Objects::nonNull).filter(isNull.negate()).distinct().toList();
    Optional<ValueType> narrow =
        present.isEmpty()
            ? Optional.empty()
            : number(present).or(() -> time(present)).or(() -> bool(present));
    ValueType type = narrow.orElse(ValueType.STRING);
    boolean nullable = values.stream().anyMatch(text -> text == null || isNull.test(text));
    return nullable ? Field.optional(name, type) : Field.required(name, type);
  }

  private static Optional<ValueType> number(List<String> values) {
    // Leading zeros and plus signs belong to codes and telephone numbers.
    if (values.stream().anyMatch(text -> text.matches("0\\d.*|\\+.*"))) {
      return Optional.empty();
    }
    return NUMBER_PARSERS.stream()
        .flatMap(parser -> readAll(values, parser::read).stream())
        .findFirst()
        .flatMap(numbers -> numberType(numbers.stream().map(BigDecimal.class::cast).toList()));
  }

  private static Optional<ValueType> numberType(List<BigDecimal> numbers) {
    int scale = numbers.stream().mapToInt(BigDecimal::scale).max().orElseThrow();
    int digits =
        numbers.stream().mapToInt(each -> each.precision() - each.scale()).max().orElseThrow();
    if (scale == 0) {
      return digits > 19 || numbers.stream().anyMatch(each -> each.toBigInteger().bitLength() > 62)
          ? Optional.empty()
          : Optional.of(ValueType.of(digits > 6 ? Kind.LONG : Kind.INT));
    }
    return Optional.of(ValueType.of(scale <= 6 && digits <= 12 ? Kind.DECIMAL : Kind.DOUBLE));
  }

  private static Optional<ValueType> time(List<String> values) {
    return Stream.of(TimeParser.values())
        .flatMap(parser -> readAll(values, parser::read).stream())
        .findFirst()
        .map(times -> times.stream().allMatch(LocalDate.class::isInstance))
        .map(onlyDates -> ValueType.of(onlyDates ? Kind.DATE : Kind.TIMESTAMP));
  }

  private static Optional<ValueType> bool(List<String> values) {
    return values.stream().allMatch(text -> text.matches("(?i)true|false"))
        ? Optional.of(ValueType.of(Kind.BOOLEAN))
        : Optional.empty();
  }

  private static Optional<List<Object>> readAll(
      List<String> values, Function<String, Optional<Object>> read) {
    List<Object> all =
        values.stream()
            .map(read)
            .takeWhile(Optional::isPresent)
            .map(Optional::orElseThrow)
            .toList();
    return all.size() == values.size() ? Optional.of(all) : Optional.empty();
  }
}
