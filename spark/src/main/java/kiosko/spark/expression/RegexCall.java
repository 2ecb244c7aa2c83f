package kiosko.spark.expression;

import java.io.Serializable;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import kiosko.spark.row.Catalyst;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.CreateStruct;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.RLike;
import org.apache.spark.sql.catalyst.expressions.RegExpCount;
import org.apache.spark.sql.catalyst.expressions.RegExpExtractBase;
import org.apache.spark.sql.catalyst.expressions.RegExpReplace;
import org.apache.spark.sql.catalyst.expressions.RegExpSubStr;
import org.apache.spark.sql.catalyst.expressions.StringSplit;
import org.jspecify.annotations.Nullable;
import scala.jdk.javaapi.CollectionConverters;

/**
 * One of Spark's regular expression functions, which cannot fail a whole batch. Java's matcher
 * recurses for each repeat of a group, and Spark does not catch the overflow on a long text.
 */
public final class RegexCall implements Serializable {
  // How deep a usual stack goes depends on the JIT, so the job and the audit would often differ.
  private static final long LARGE_STACK_BYTES = 128L << 20;

  private final Expression function;

  private RegexCall(Expression function) {
    this.function = function;
  }

  private static Expression around(Expression expression) {
    if (expression instanceof RegExpCount count) {
      return everywhereIn(count.replacement());
    }
    if (expression instanceof RegExpSubStr substring) {
      return everywhereIn(substring.replacement());
    }
    if (!(expression instanceof RLike
        || expression instanceof RegExpExtractBase
        || expression instanceof RegExpReplace
        || expression instanceof StringSplit)) {
      return expression;
    }
    List<Expression> arguments = CollectionConverters.asJava(expression.children());
    List<Expression> slots =
        IntStream.range(0, arguments.size())
            .<Expression>mapToObj(i -> new BoundReference(i, arguments.get(i).dataType(), true))
            .toList();
    return Catalyst.invoke(
        new RegexCall(expression.withNewChildren(Catalyst.seq(slots))),
        "apply",
        expression.dataType(),
        CreateStruct.create(expression.children()),
        true);
  }

  /** The expression with each such function in it wrapped. */
  static Expression everywhereIn(Expression expression) {
    return around(
        expression.withNewChildren(
            Catalyst.seq(
                CollectionConverters.asJava(expression.children()).stream()
                    .map(RegexCall::everywhereIn)
                    .toList())));
  }

  /** Called from Spark's generated code, which takes an exception for the row's failure. */
  public @Nullable Object apply(InternalRow arguments) {
    try {
      return function.eval(arguments);
    } catch (StackOverflowError e) {
      return CompletableFuture.supplyAsync(
              () -> function.eval(arguments),
              task -> new Thread(null, task, "regex", LARGE_STACK_BYTES).start())
          .join();
    }
  }
}
