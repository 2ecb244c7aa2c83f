package kiosko.spark.expression;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import kiosko.spark.row.Catalyst;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.SparkConf;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.QueryPlanningTracker;
import org.apache.spark.sql.catalyst.analysis.Analyzer;
import org.apache.spark.sql.catalyst.analysis.FunctionRegistry$;
import org.apache.spark.sql.catalyst.analysis.UnresolvedAlias;
import org.apache.spark.sql.catalyst.catalog.InMemoryCatalog;
import org.apache.spark.sql.catalyst.catalog.SessionCatalog;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BinaryComparison;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.In;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.parser.CatalystSqlParser$;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.classic.ExpressionUtils;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructType;
import scala.collection.immutable.Seq;
import scala.jdk.javaapi.CollectionConverters;

/**
 * A Spark SQL expression over some columns, resolved by Spark's analyzer without starting Spark.
 */
final class RowExpression {
  private static final Analyzer ANALYZER =
      new Analyzer(
          new SessionCatalog(
              new InMemoryCatalog(new SparkConf(false), new Configuration(false)),
              FunctionRegistry$.MODULE$.builtin()));

  private final LogicalPlan plan;

  RowExpression(String sql, StructType columns) throws AnalysisException {
    List<Attribute> attributes =
        List.copyOf(CollectionConverters.asJava(DataTypeUtils.toAttributes(columns)));
    LocalRelation input =
        new LocalRelation(
            Catalyst.seq(attributes), Catalyst.seq(List.of()), false, scala.Option.empty());
    NamedExpression selected =
        new UnresolvedAlias(CatalystSqlParser$.MODULE$.parseExpression(sql), scala.Option.empty());
    this.plan =
        ANALYZER.executeAndCheck(
            new Project(Catalyst.seq(List.of(selected)), input),
            new QueryPlanningTracker(scala.Option.empty()));
  }

  /** The expression over these rows, failing on a row where Spark would lose part of its value. */
  static Column guarded(String sql, Dataset<Row> rows, DataType type) {
    Project selected =
        (Project) rows.select(functions.expr(sql).as("value")).queryExecution().analyzed();
    Expression resolved = ((Alias) selected.projectList().head()).child();
    return ExpressionUtils.column(RegexCall.everywhereIn(LossGuard.guard(resolved, type)));
  }

  DataType type() {
    Expression selected = plan.expressions().head();
    return LossGuard.typeOf(selected instanceof Alias alias ? alias.child() : selected);
  }

  /** Whether it is one value from its own row alone: no sum, window, subquery, clock or chance. */
  boolean dependsOnlyOnItsRow() {
    return plan instanceof Project project
        && project.child() instanceof LocalRelation
        && plan.schema().size() == 1
        && stream(plan.expressions())
            .allMatch(
                part ->
                    part.deterministic()
                        && !part.containsPattern(TreePattern.CURRENT_LIKE())
                        && !part.containsPattern(TreePattern.PLAN_EXPRESSION()));
  }

  /** A text column that Spark would silently turn into a number to calculate with. */
  Optional<String> textUsedAsNumber() {
    return stream(plan.expressions())
        .flatMap(RowExpression::withDescendants)
        .filter(parent -> !(parent instanceof BinaryComparison || parent instanceof In))
        .flatMap(parent -> stream(parent.children()))
        .filter(
            part ->
                part instanceof Cast cast
                    && cast.getTagValue(Cast.USER_SPECIFIED_CAST()).isEmpty()
                    && cast.child().dataType() instanceof StringType
                    && cast.dataType() instanceof NumericType
                    && !cast.references().isEmpty())
        .map(cast -> ((Attribute) cast.references().head()).name())
        .findFirst();
  }

  private static Stream<Expression> withDescendants(Expression expression) {
    return Stream.concat(
        Stream.of(expression),
        stream(expression.children()).flatMap(RowExpression::withDescendants));
  }

  private static Stream<Expression> stream(Seq<Expression> expressions) {
    return CollectionConverters.asJava(expressions).stream();
  }
}
