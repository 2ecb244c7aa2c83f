package kiosko.inputs.file;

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

/**
 * The narrowest type that holds every value of a column. It is for drafting a pipeline, never for
 * reading by.
 */
public final class TypeGuess {
  private static final List<NumberSpelling> SPELLINGS =
      List.of(new NumberSpelling('.', false), new NumberSpelling(',', false));

  private TypeGuess() {}

  public static Field of(String name, List<@Nullable String> values) {
    // As a number, 00000000 is a code.
    Predicate<String> isNull =
        text -> NullWords.isNull(text, ValueType.of(Kind.DATE)) && !text.matches("0+");
    List<String> present =
        values.stream().filter(Objects::nonNull).filter(isNull.negate()).distinct().toList();
    ValueType type =
        present.isEmpty()
            ? ValueType.STRING
            : number(present)
                .or(() -> time(present))
                .or(() -> bool(present))
                .orElse(ValueType.STRING);
    boolean nullable = values.stream().anyMatch(text -> text == null || isNull.test(text));
    return nullable ? Field.optional(name, type) : Field.required(name, type);
  }

  private static Optional<ValueType> number(List<String> values) {
    // Leading zeros and plus signs belong to codes and telephone numbers.
    if (values.stream().anyMatch(text -> text.matches("0\\d.*|\\+.*"))) {
      return Optional.empty();
    }
    return SPELLINGS.stream()
        .flatMap(spelling -> readAll(values, spelling::read).stream())
        .findFirst()
        .flatMap(numbers -> numberType(numbers.stream().map(BigDecimal.class::cast).toList()));
  }

  private static Optional<ValueType> numberType(List<BigDecimal> numbers) {
    int scale = numbers.stream().mapToInt(BigDecimal::scale).max().orElseThrow();
    int digits =
        numbers.stream()
            .mapToInt(number -> number.precision() - number.scale())
            .max()
            .orElseThrow();
    if (scale == 0) {
      return digits > 18
          ? Optional.empty()
          : Optional.of(ValueType.of(digits > 6 ? Kind.LONG : Kind.INT));
    }
    return Optional.of(ValueType.of(scale <= 6 && digits <= 12 ? Kind.DECIMAL : Kind.DOUBLE));
  }

  private static Optional<ValueType> time(List<String> values) {
    return Stream.of(TimeSpelling.values())
        .flatMap(spelling -> readAll(values, spelling::read).stream())
        .findFirst()
        .map(
            times ->
                ValueType.of(
                    times.stream().allMatch(LocalDate.class::isInstance)
                        ? Kind.DATE
                        : Kind.TIMESTAMP));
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
