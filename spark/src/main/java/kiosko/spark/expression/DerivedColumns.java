package kiosko.spark.expression;

import static kiosko.core.text.Text.format;
import static org.apache.spark.sql.functions.coalesce;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.struct;
import static org.apache.spark.sql.functions.when;

import com.google.errorprone.annotations.FormatMethod;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import kiosko.core.failure.RefusedException;
import kiosko.core.text.Names;
import kiosko.inputs.dimension.LoadedPipeline;
import kiosko.schemas.pipeline.Pipeline.DerivedColumn;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;
import kiosko.spark.row.SparkTypes;
import kiosko.spark.tree.Expressions;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;

/** A pipeline's {@code columns}: Spark SQL expressions, evaluated in order. */
public final class DerivedColumns {
  /** Says which column was the first to fail on a row. No user's column has a space in its name. */
  public static final String FAILED = "failed column";

  private static final String ATTEMPT = "attempted column";

  // Text in quotes, or else a word that Spark would read as a number, such as 7d.
  private static final Pattern NUMBER_LIKE =
      Pattern.compile(
          "'(?:\\\\.|[^'\\\\])*+'|\"(?:\\\\.|[^\"\\\\])*+\"|`[^`]*`|(?<![\\w.])(\\d\\w*+)(?!\\.)");

  private DerivedColumns() {}

  /** The type of each column; refuses an expression that cannot be used. */
  public static List<Field> resolve(LoadedPipeline loaded) {
    List<Field> known = new ArrayList<>(loaded.joinedColumns());
    int first = known.size();
    for (DerivedColumn column : loaded.pipeline().derived()) {
      known.add(Field.optional(column.name(), typeOf(column, known)));
    }
    return List.copyOf(known.subList(first, known.size()));
  }

  /** Adds the columns, of the types that {@link #resolve} gave, and {@link #FAILED}. */
  public static Dataset<Row> add(
      Dataset<Row> joined, List<DerivedColumn> columns, List<Field> types) {
    Dataset<Row> rows = joined.withColumn(FAILED, lit(null).cast(DataTypes.StringType));
    for (int i = 0; i < columns.size(); i++) {
      // The struct is null if the expression fails, which tells that from a null value.
      Column attempt =
          Expressions.orNull(struct(guarded(rows, columns.get(i), types.get(i)).as("value")));
      Column value = col(ATTEMPT).getField("value");
      Column failed = coalesce(col(FAILED), when(col(ATTEMPT).isNull(), failure(types.get(i))));
      rows =
          rows.withColumn(ATTEMPT, attempt)
              .withColumns(Map.of(columns.get(i).name(), value, FAILED, failed));
    }
    return rows.drop(ATTEMPT);
  }

  /** The column's expression, which throws where a digit would be lost. */
  public static Column guarded(Dataset<Row> rows, DerivedColumn column, Field type) {
    String sql = withNamesQuoted(column, List.of(rows.columns()));
    return RowExpression.guarded(sql, rows, SparkTypes.of(type.type()));
  }

  private static String failure(Field column) {
    return column.name()
        + " cannot be computed for this order: its expression "
        + switch (column.type().kind()) {
          case DOUBLE -> "fails, or gives NaN or infinity";
          case DECIMAL ->
              format(
                  "fails, overflows, or has more places than %s and is not rounded", column.type());
          default -> "fails or overflows";
        };
  }

  /** A word of digits alone stays a number, and {@link #typeOf} refuses it if it is a name too. */
  private static String withNamesQuoted(DerivedColumn column, List<String> names) {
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

  private static ValueType typeOf(DerivedColumn column, List<Field> known) {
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
      throw refusal(column, "%s", explain(e, names));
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
    DataType type = expression.type();
    Optional<ValueType> supported = SparkTypes.valueType(type);
    if (supported.isEmpty()) {
      String choices = String.join(", ", ValueType.NAMES);
      throw refusal(
          column, "its type would be %s. Cast it to one of: %s.", type.simpleString(), choices);
    }
    return supported.get();
  }

  private static String explain(AnalysisException failure, List<String> names) {
    String unknown = failure.getMessageParameters().get("objectName");
    if (unknown != null) {
      String name = unknown.replace("`", "");
      return format("there is no column %s. %s", name, Names.suggest(name, names));
    }
    String firstLine = failure.getSimpleMessage().strip().lines().findFirst().orElse("");
    return firstLine.replaceAll("^\\[\\S+\\] |\\.? SQLSTATE.*", "") + ".";
  }

  @FormatMethod
  private static RefusedException refusal(DerivedColumn column, String problem, Object... values) {
    return new RefusedException(
        "%s: cannot compute %s: %s", column.place(), column.name(), format(problem, values));
  }
}
