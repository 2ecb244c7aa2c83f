package kiosko.spark.query;

import static java.util.stream.Collectors.toSet;
import static kiosko.spark.tree.Expressions.children;
import static kiosko.spark.tree.Expressions.stream;

import java.io.Serializable;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import kiosko.core.text.Names;
import kiosko.schemas.wire.RawRecord;
import kiosko.schemas.wire.TextSearch;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.EqualNullSafe;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.In;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Lower;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.catalyst.expressions.Upper;
import org.apache.spark.sql.types.IntegralType;
import org.apache.spark.sql.types.StringType;

/** A user's condition on rows, which {@link ReadOnlySql} has checked. */
public final class RowCondition {
  /** A test of a record's bytes. */
  public interface RecordTest extends Predicate<RawRecord>, Serializable {}

  /** Such a number would be found in other fields by chance. */
  private static final Pattern SHORT_NUMBER = Pattern.compile("-?\\d{1,5}");

  private final Column column;
  private final Expression resolved;

  RowCondition(Column column, Expression resolved) {
    this.column = column;
    this.resolved = resolved;
  }

  public Column column() {
    return column;
  }

  public Set<String> columnsRead() {
    return columnsIn(resolved);
  }

  /**
   * The nearest thing for a record that cannot be decoded: whether it contains the values that the
   * condition wants these fields to equal. Empty if that says too little.
   */
  public Optional<RecordTest> onBytes(Set<String> fields) {
    return onBytes(resolved, fields);
  }

  private static Optional<RecordTest> onBytes(Expression condition, Set<String> fields) {
    List<Expression> parts = children(condition).toList();
    if (condition instanceof And || condition instanceof Or) {
      boolean needsAll = condition instanceof And;
      List<RecordTest> tests =
          parts.stream().flatMap(part -> onBytes(part, fields).stream()).toList();
      if (tests.size() < parts.size()) {
        return Optional.empty();
      }
      return tests.stream()
          .reduce(
              (one, other) ->
                  record ->
                      needsAll
                          ? one.test(record) && other.test(record)
                          : one.test(record) || other.test(record));
    }
    List<String> values =
        parts.stream()
            .flatMap(part -> textOf(part).stream())
            .filter(text -> !SHORT_NUMBER.matcher(text).matches())
            .toList();
    boolean isEquality =
        condition instanceof EqualTo
            || condition instanceof EqualNullSafe
            || condition instanceof In;
    if (!isEquality
        || values.isEmpty()
        || Collections.disjoint(columnsIn(condition), fields)
        || parts.stream().noneMatch(RowCondition::isColumn)) {
      return Optional.empty();
    }
    TextSearch search = new TextSearch(values, parts.stream().anyMatch(RowCondition::changesCase));
    return Optional.of(search::isIn);
  }

  /** A column, perhaps cast or in another case. Another function's result is not in the bytes. */
  private static boolean isColumn(Expression side) {
    return side instanceof Attribute
        || ((side instanceof Cast || changesCase(side))
            && children(side).allMatch(RowCondition::isColumn));
  }

  private static boolean changesCase(Expression side) {
    return side instanceof Lower || side instanceof Upper;
  }

  private static Optional<String> textOf(Expression value) {
    if (value instanceof Cast cast) {
      return textOf(cast.child());
    }
    return value instanceof Literal literal
            && (literal.dataType() instanceof StringType
                || literal.dataType() instanceof IntegralType)
        ? Optional.ofNullable(literal.value()).map(Object::toString)
        : Optional.empty();
  }

  private static Set<String> columnsIn(Expression expression) {
    return stream(expression.references().toSeq())
        .map(Attribute::name)
        .map(Names::normalize)
        .collect(toSet());
  }
}
