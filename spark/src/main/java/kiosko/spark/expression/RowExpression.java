package kiosko.spark.expression;

import static java.util.stream.Collectors.toSet;
import static kiosko.spark.tree.Expressions.children;
import static kiosko.spark.tree.Expressions.seq;
import static kiosko.spark.tree.Expressions.stream;

import java.time.ZoneId;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import kiosko.spark.tree.Expressions;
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
import org.apache.spark.sql.catalyst.expressions.BindReferences;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.In;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.package$;
import org.apache.spark.sql.catalyst.optimizer.ReplaceExpressions;
import org.apache.spark.sql.catalyst.parser.CatalystSqlParser$;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.classic.ExpressionUtils;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructType;
import scala.Option;
import scala.collection.immutable.Seq;

/** A Spark SQL expression over some columns, resolved by the analyzer without starting Spark. */
final class RowExpression {
  private static final Analyzer ANALYZER =
      new Analyzer(
          new SessionCatalog(
              new InMemoryCatalog(new SparkConf(false), new Configuration(false)),
              FunctionRegistry$.MODULE$.builtin()));

  private final LogicalPlan plan;
  private final Seq<Attribute> attributes;

  RowExpression(String sql, StructType columns) throws AnalysisException {
    this.attributes = seq(stream(DataTypeUtils.toAttributes(columns)).toArray(Attribute[]::new));
    LocalRelation input = new LocalRelation(attributes, seq(), false, Option.empty());
    NamedExpression selected =
        new UnresolvedAlias(CatalystSqlParser$.MODULE$.parseExpression(sql), Option.empty());
    Project query = new Project(seq(selected), input);
    this.plan = ANALYZER.executeAndCheck(query, new QueryPlanningTracker(Option.empty()));
  }

  /** The expression over these rows, failing on a row where Spark would lose part of its value. */
  static Column guarded(String sql, Dataset<Row> rows, DataType type) {
    Project selected =
        (Project) rows.select(functions.expr(sql).as("value")).queryExecution().analyzed();
    Expression resolved = ((Alias) selected.projectList().head()).child();
    return ExpressionUtils.column(RegexCall.everywhereIn(LossGuard.guard(resolved, type)));
  }

  /** Resolves expressions with the settings of the job's session. */
  static <T> T in(ZoneId zone, Supplier<T> resolution) {
    SQLConf settings = new SQLConf();
    settings.setConfString("spark.sql.session.timeZone", zone.getId());
    settings.setConfString("spark.sql.ansi.enabled", "true");
    // Otherwise BETWEEN and its like need the optimizer.
    settings.setConfString("spark.sql.alwaysInlineCommonExpr", "true");
    return SQLConf.withExistingConf(settings, resolution::get);
  }

  Set<String> columnsRead() {
    return stream(plan.expressions())
        .flatMap(part -> stream(part.references().toSeq()))
        .map(Attribute::name)
        .collect(toSet());
  }

  /** As a value of {@code type} that can be evaluated on a row, with no query around it. */
  Expression bound(DataType type) {
    Expression selected = ReplaceExpressions.apply(plan).expressions().head();
    Expression value = selected instanceof Alias alias ? alias.child() : selected;
    return BindReferences.bindReference(
        LossGuard.guard(value, type), package$.MODULE$.AttributeSeq(attributes), false);
  }

  DataType type() {
    Expression selected = plan.expressions().head();
    return LossGuard.typeOf(selected instanceof Alias alias ? alias.child() : selected);
  }

  /** Whether its row alone decides it: no aggregate, window, subquery, clock or random value. */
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
        .flatMap(Expressions::children)
        .filter(
            part ->
                part instanceof Cast cast
                    && !LossGuard.isExplicit(cast)
                    && cast.child().dataType() instanceof StringType
                    && cast.dataType() instanceof NumericType
                    && !cast.references().isEmpty())
        .map(cast -> ((Attribute) cast.references().head()).name())
        .findFirst();
  }

  private static Stream<Expression> withDescendants(Expression root) {
    return Stream.concat(Stream.of(root), children(root).flatMap(RowExpression::withDescendants));
  }
}
