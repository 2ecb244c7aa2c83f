package kiosko.producer.fitted;

import static java.util.Comparator.comparingDouble;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;

/**
 * Guesses from the text of {@code where} and {@code deleted} which values of a field keep an order,
 * so that most generated orders count and a few do not. It understands booleans, {@code =} and
 * {@code IN}.
 */
final class ConditionHints {
  private static final double RARE = 0.05;
  private static final String QUOTED = "'([^']*)'|\"([^\"]*)\"";
  private static final Pattern CONNECTIVE = Pattern.compile("(?i)\\b(?:and|or)\\b|\\z");
  private static final Pattern NEGATION = Pattern.compile("(?i)\\bnot\\b|<>|!=|\\bfalse\\b");
  private static final Pattern EQUALITY = Pattern.compile("(?i)(?<![<>])=|<>|\\bin\\b");
  private static final Pattern TEXT = Pattern.compile(QUOTED);
  private static final Pattern LITERAL = Pattern.compile(QUOTED + "|(?<![\\w.])(\\d+)\\b");

  /** The field is to have one of these values in this share of the orders. */
  record Hint(List<Object> values, double share) {}

  private ConditionHints() {}

  /** The rarer first, so that it gets its share. */
  static List<Hint> of(Pipeline pipeline, Field field) {
    Pattern name = Pattern.compile("(?i)(?<!\\w)" + Pattern.quote(field.name()) + "(?!\\w)");
    List<Hint> hints = new ArrayList<>();
    for (Pipeline.DerivedColumn condition : pipeline.shape().conditions()) {
      String sql = condition.expression();
      // Texts are blanked in place, since one may hold a word such as "and" or "not".
      String blanked = TEXT.matcher(sql).replaceAll(text -> " ".repeat(text.group().length()));
      int start = 0;
      for (MatchResult end : CONNECTIVE.matcher(blanked).results().toList()) {
        String words = blanked.substring(start, end.start());
        List<Object> values =
            name.matcher(words).find()
                ? valuesIn(sql.substring(start, end.start()), field.type())
                : List.of();
        if (!values.isEmpty()) {
          boolean keeps =
              condition.equals(pipeline.shape().where())
                  == (NEGATION.matcher(words).results().count() % 2 == 0);
          hints.add(new Hint(values, keeps ? 1 - RARE : RARE));
        }
        start = end.end();
      }
    }
    hints.sort(comparingDouble(Hint::share));
    return hints;
  }

  private static List<Object> valuesIn(String clause, ValueType type) {
    if (type.kind() == ValueType.Kind.BOOLEAN) {
      return List.of(true);
    }
    if (!EQUALITY.matcher(clause).find()) {
      return List.of();
    }
    return LITERAL
        .matcher(clause)
        .results()
        .<Object>flatMap(
            literal -> {
              String text = literal.group(1) != null ? literal.group(1) : literal.group(2);
              return type.equals(ValueType.STRING)
                  ? Stream.ofNullable(text)
                  : Stream.ofNullable(literal.group(3))
                      .filter(digits -> type.isWholeNumber() && digits.length() < 10)
                      .map(type.kind()::fromCanonical);
            })
        .toList();
  }
}
