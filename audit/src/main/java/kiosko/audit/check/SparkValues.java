package kiosko.audit.check;

import java.util.function.Consumer;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.value.ValueType;
import kiosko.simulator.reference.ValueForm;
import kiosko.spark.expression.OrderCondition;
import kiosko.spark.row.RowConversion;
import kiosko.spark.row.SparkTypes;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** Values as Spark's rows hold them: text as UTF8String, a time as a count, and so on. */
public final class SparkValues implements ValueForm {
  @Override
  public Object text(byte[] bytes) {
    return UTF8String.fromBytes(bytes);
  }

  @Override
  public @Nullable Object of(ValueType type, @Nullable Object converted) {
    return SparkTypes.internal(type, converted);
  }

  @Override
  public Consumer<@Nullable Object[]> converter(Pipeline pipeline, int[] ordinals) {
    return new RowConversion(pipeline, ordinals)::applyTo;
  }

  @Override
  public Condition condition(Pipeline.DerivedColumn sql, Pipeline pipeline) {
    OrderCondition condition = new OrderCondition(sql, pipeline);
    return new Condition(
        condition.fieldsRead(), order -> condition.holdsFor(new GenericInternalRow(order)));
  }

  @Override
  public @Nullable Object trimmed(@Nullable Object key) {
    return key instanceof UTF8String text ? SparkTypes.trimmed(text) : key;
  }

  @Override
  public String print(ValueType type, @Nullable Object value) {
    return SparkTypes.text(value, type);
  }
}
