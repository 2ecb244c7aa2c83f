package kiosko.spark.expression;

import static kiosko.spark.tree.Expressions.children;
import static kiosko.spark.tree.Expressions.seq;

import java.io.Serializable;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import kiosko.spark.tree.Expressions;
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

/**
 * Wraps one of Spark's regular expression functions, so that it cannot fail a whole batch. Java's
 * matcher recurses for each repeat of a group, and Spark does not catch the stack overflow.
 */
public final class RegexCall implements Serializable {
  // A default stack's depth depends on the JIT, so the job and the audit would often differ.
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
    Expression[] slots = children(expression).toArray(Expression[]::new);
    Arrays.setAll(slots, i -> new BoundReference(i, slots[i].dataType(), true));
    RegexCall call = new RegexCall(expression.withNewChildren(seq(slots)));
    Expression arguments = CreateStruct.create(expression.children());
    return Expressions.invoke(call, "apply", expression.dataType(), arguments, true);
  }

  /** The expression with each such function in it wrapped. */
  static Expression everywhereIn(Expression expression) {
    return around(Expressions.mapChildren(expression, RegexCall::everywhereIn));
  }

  /** Called from Spark's generated code, where an exception fails only this row. */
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
