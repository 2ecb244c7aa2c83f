package kiosko.spark.expression;

import static kiosko.core.text.Text.format;

import com.google.errorprone.annotations.FormatMethod;
import java.util.List;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import kiosko.core.failure.RefusedException;
import kiosko.core.text.Names;
import kiosko.schemas.pipeline.Pipeline.DerivedColumn;
import kiosko.schemas.value.Field;
import kiosko.spark.row.SparkTypes;
import org.apache.spark.sql.AnalysisException;

/** Resolves a user's SQL expression, or says what is wrong with it. */
final class ExpressionCheck {
  // Text in quotes, or else a word that Spark would read as a number, such as 7d.
  private static final Pattern NUMBER_LIKE =
      Pattern.compile(
          "'(?:\\\\.|[^'\\\\])*+'|\"(?:\\\\.|[^\"\\\\])*+\"|`[^`]*`|(?<![\\w.])(\\d\\w*+)(?!\\.)");

  /** Spark's parser runs out of stack before this, so no stored pipeline nests deeper. */
  private static final int MAX_DEPTH = 1000;

  private ExpressionCheck() {}

  /** A word of digits alone stays a number, and {@link #resolve} refuses it if it is a name too. */
  static String withNamesQuoted(DerivedColumn column, List<String> names) {
    return NUMBER_LIKE
        .matcher(column.expression())
        .replaceAll(word -> isName(word, names) && !isDigits(word) ? "`$1`" : "$0");
  }

  private static boolean isName(MatchResult word, List<String> names) {
    return word.group(1) != null && names.contains(Names.normalize(word.group(1)));
  }

  private static boolean isDigits(MatchResult word) {
    return word.group().matches("\\d+");
  }

  static RowExpression resolve(DerivedColumn column, List<Field> known) {
    if (SqlErrors.nestsMoreThan(MAX_DEPTH, column.expression())) {
      throw tooDeep(column);
    }
    List<String> names = Field.names(known);
    for (MatchResult word : NUMBER_LIKE.matcher(column.expression()).results().toList()) {
      if (isName(word, names) && isDigits(word)) {
        throw refusal(
            column,
            "%s is both a number and a column. Write `%1$s` for the column, or %1$s.0 for the number.",
            word.group());
      }
    }
    RowExpression expression;
    try {
      expression = new RowExpression(withNamesQuoted(column, names), SparkTypes.struct(known));
    } catch (AnalysisException e) {
      throw refusal(column, "%s", SqlErrors.explain(e, names));
    } catch (StackOverflowError e) {
      throw tooDeep(column);
    } catch (UnsupportedOperationException askedForACatalog) {
      throw refusal(
          column,
          "%s names a function or a table that Spark SQL does not have built in.",
          column.expression());
    }
    if (!expression.dependsOnlyOnItsRow()) {
      throw refusal(
          column,
          "it must depend on its own order alone, not on other rows, the clock or chance, or verify could not compute it again.");
    }
    Optional<String> text = expression.textUsedAsNumber();
    if (text.isPresent()) {
      throw refusal(
          column,
          "%s is text, which is not for arithmetic. Give it a type, such as %1$s: decimal.",
          text.get());
    }
    return expression;
  }

  private static RefusedException tooDeep(DerivedColumn column) {
    return refusal(column, "it is nested too deeply for Spark. Make it simpler.");
  }

  @FormatMethod
  static RefusedException refusal(DerivedColumn column, String problem, Object... values) {
    return new RefusedException(
        "%s: cannot compute %s: %s", column.place(), column.name(), format(problem, values));
  }
}
