package kiosko.cli.job;

import java.util.List;
import kiosko.audit.check.SparkValues;
import kiosko.inputs.dimension.LoadedPipeline;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.value.Field;
import kiosko.simulator.reference.PipelineSql;
import kiosko.simulator.reference.ValueForm;
import kiosko.spark.expression.DerivedValues;
import kiosko.spark.row.SparkTypes;
import org.jspecify.annotations.Nullable;

/** Lets the check of a user's job evaluate a pipeline's SQL. It starts no Spark session. */
public final class SparkSql implements PipelineSql {
  private static final class WithConditions implements ValueForm {
    @Override
    public Condition condition(Pipeline.DerivedColumn sql, Pipeline pipeline) {
      Condition inSpark = new SparkValues().condition(sql, pipeline);
      return new Condition(
          inSpark.fieldsRead(), order -> inSpark.holds().test(internal(order, pipeline.fields())));
    }
  }

  @Override
  public ValueForm form(Pipeline pipeline) {
    return new WithConditions();
  }

  @Override
  public Derived derived(LoadedPipeline loaded) {
    DerivedValues derived = new DerivedValues(loaded);
    List<Field> joined = loaded.joinedColumns();
    return new Derived(
        derived.columns(),
        row -> {
          @Nullable Object[] values = internal(row, joined);
          boolean isComputed = derived.fill(values);
          for (int i = 0; i < derived.columns().size(); i++) {
            row[joined.size() + i] =
                SparkTypes.external(derived.columns().get(i).type(), values[joined.size() + i]);
          }
          return isComputed;
        });
  }

  private static @Nullable Object[] internal(@Nullable Object[] row, List<Field> columns) {
    @Nullable Object[] values = new Object[row.length];
    for (int i = 0; i < columns.size(); i++) {
      values[i] = SparkTypes.internal(columns.get(i).type(), row[i]);
    }
    return values;
  }
}
