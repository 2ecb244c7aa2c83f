package kiosko.spark.expression;

import static kiosko.core.text.Text.format;

import com.google.common.base.Throwables;
import java.util.Collection;
import java.util.Locale;
import java.util.Optional;
import kiosko.core.failure.RefusedException;
import kiosko.core.text.Names;
import org.antlr.v4.runtime.CharStreams;
import org.antlr.v4.runtime.Token;
import org.apache.spark.SparkException;
import org.apache.spark.SparkThrowable;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.catalyst.parser.SqlBaseLexer;

/** Spark's complaints about a user's SQL, each as a sentence without its codes. */
public final class SqlErrors {
  private static final int MAX_DEPTH = 50;

  private SqlErrors() {}

  /** Spark's parser takes minutes over thousands of open parentheses. Returns the text. */
  public static String requireShallow(String sql) {
    if (nestsMoreThan(MAX_DEPTH, sql)) {
      throw new IllegalArgumentException(format("it nests more than %d parentheses", MAX_DEPTH));
    }
    return sql;
  }

  /** Parentheses in quotes and in comments do not count. */
  static boolean nestsMoreThan(int limit, String sql) {
    SqlBaseLexer lexer = new SqlBaseLexer(CharStreams.fromString(sql.toUpperCase(Locale.ROOT)));
    lexer.removeErrorListeners();
    int depth = 0;
    for (int type = lexer.nextToken().getType();
        type != Token.EOF && depth <= limit;
        type = lexer.nextToken().getType()) {
      if (type == SqlBaseLexer.LEFT_PAREN) {
        depth++;
      } else if (type == SqlBaseLexer.RIGHT_PAREN && depth > 0) {
        depth--;
      }
    }
    return depth > limit;
  }

  public static String explain(AnalysisException failure, Collection<String> columns) {
    String unknown = failure.getMessageParameters().get("objectName");
    if (unknown != null) {
      String name = unknown.replace("`", "");
      return format("there is no column %s. %s", name, Names.suggest(name, columns));
    }
    return sentenceOf(failure.getSimpleMessage());
  }

  /** Empty unless an expression has failed on some row, as by dividing by zero. */
  public static Optional<String> ofEvaluation(Throwable failure) {
    return Throwables.getCausalChain(failure).stream()
        .filter(cause -> cause instanceof SparkThrowable && !(cause instanceof SparkException))
        .findFirst()
        .map(cause -> sentenceOf(String.valueOf(cause.getMessage())))
        .map(
            sentence ->
                sentence.matches(".*cast to \"(TIMESTAMP|DATE).*")
                    ? sentence + " A time is written as in '2026-03-02 14:30'."
                    : sentence);
  }

  /** {@code subject} names the user's SQL that was being evaluated. */
  public static void refuseIfEvaluationCaused(Throwable failure, Object subject) {
    Optional<String> mistake = ofEvaluation(failure);
    if (mistake.isPresent() && !(failure instanceof RefusedException)) {
      throw new RefusedException(failure, "%s fails on some row: %s", subject, mistake.get());
    }
  }

  private static String sentenceOf(String message) {
    String firstLine = message.strip().lines().findFirst().orElse("");
    return firstLine.replaceAll("^\\[\\S+\\] |\\.? If necessary set .*|\\.? SQLSTATE.*", "") + ".";
  }
}
