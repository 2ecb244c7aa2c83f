package kiosko.spark.expression;

import java.util.ArrayList;
import java.util.List;
import kiosko.inputs.dimension.LoadedPipeline;
import kiosko.schemas.pipeline.Pipeline.DerivedColumn;
import kiosko.schemas.value.Field;
import kiosko.spark.row.SparkTypes;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.types.DataType;
import org.jspecify.annotations.Nullable;

/** A pipeline's {@code columns}, computed a row at a time and without a query. Not thread-safe. */
public final class DerivedValues {
  private final List<Field> columns;
  private final List<Expression> expressions = new ArrayList<>();
  private final int first;

  public DerivedValues(LoadedPipeline loaded) {
    List<Field> known = new ArrayList<>();
    loaded.joinedColumns().forEach(field -> known.add(Field.optional(field.name(), field.type())));
    this.first = known.size();
    this.columns = DerivedColumns.resolve(loaded);
    for (int i = 0; i < columns.size(); i++) {
      DerivedColumn column = loaded.pipeline().derived().get(i);
      DataType type = SparkTypes.of(columns.get(i).type());
      expressions.add(
          RowExpression.in(
              loaded.pipeline().timezone(),
              () -> RegexCall.everywhereIn(ExpressionCheck.resolve(column, known).bound(type))));
      known.add(columns.get(i));
    }
  }

  public List<Field> columns() {
    return columns;
  }

  /** Fills in a row of Spark's values, after its joined columns. False if an expression fails. */
  public boolean fill(@Nullable Object[] row) {
    try {
      for (int i = 0; i < expressions.size(); i++) {
        row[first + i] = expressions.get(i).eval(new GenericInternalRow(row));
      }
      return true;
    } catch (Exception e) {
      // Scala throws checked exceptions without declaring them.
      return false;
    }
  }
}
