package kiosko.spark.expression;

import static java.util.stream.Collectors.toSet;
import static kiosko.core.text.Text.oneLine;

import com.google.common.cache.CacheBuilder;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Set;
import kiosko.core.failure.Causes;
import kiosko.core.text.Names;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.pipeline.Pipeline.DerivedColumn;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.Field;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.types.DataTypes;

/**
 * A pipeline's {@code where} or {@code deleted}. It is asked while a record is decoded, before any
 * query sees it, since its answer decides which fields the record needs. Not thread-safe.
 */
public final class OrderCondition {
  private record Key(DerivedColumn sql, List<Field> fields, ZoneId zone) {}

  private record Resolved(Expression bound, Set<String> fieldsRead) {}

  // Every task asks for its conditions, and resolving one takes milliseconds.
  private static final Map<Key, Resolved> RESOLVED =
      CacheBuilder.newBuilder().maximumSize(100).<Key, Resolved>build().asMap();

  private final String name;
  private final Expression expression;
  private final Set<String> fieldsRead;

  /** Refuses an expression that cannot be used. */
  public OrderCondition(DerivedColumn sql, Pipeline pipeline) {
    Resolved resolved =
        RESOLVED.computeIfAbsent(
            new Key(sql, pipeline.fields(), pipeline.timezone()), OrderCondition::resolve);
    this.name = sql.name();
    // Some functions keep state from row to row.
    this.expression = RegexCall.everywhereIn(resolved.bound.clone());
    this.fieldsRead = resolved.fieldsRead;
  }

  public Set<String> fieldsRead() {
    return fieldsRead;
  }

  /**
   * {@code order} starts with the pipeline's fields. Throws {@link BadValueException} if the
   * expression fails.
   */
  public boolean holdsFor(InternalRow order) {
    try {
      return Boolean.TRUE.equals(expression.eval(order));
    } catch (Exception e) {
      throw new BadValueException(
          "%s cannot be computed for this record: %s",
          name, oneLine(Causes.reason(e).replaceAll("^\\[\\S+\\] |\\. .*", "")));
    }
  }

  private static Resolved resolve(Key key) {
    return RowExpression.in(
        key.zone,
        () -> {
          // A row that is not whole has nulls in required fields too.
          List<Field> fields =
              key.fields.stream().map(field -> Field.optional(field.name(), field.type())).toList();
          RowExpression expression = ExpressionCheck.resolve(key.sql, fields);
          if (!expression.type().equals(DataTypes.BooleanType)) {
            throw ExpressionCheck.refusal(
                key.sql,
                "it must be true or false, and its type is %s.",
                expression.type().simpleString());
          }
          Set<String> read =
              expression.columnsRead().stream().map(Names::normalize).collect(toSet());
          for (Field field : key.fields) {
            if (read.contains(field.name()) && !field.isOfOrder()) {
              throw ExpressionCheck.refusal(
                  key.sql,
                  "it can read only the order's own fields, and %s is not one.",
                  field.name());
            }
          }
          return new Resolved(expression.bound(DataTypes.BooleanType), read);
        });
  }
}
