package kiosko.simulator.reference;

import java.util.List;
import java.util.function.Predicate;
import kiosko.core.failure.RefusedException;
import kiosko.inputs.dimension.LoadedPipeline;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.value.Field;
import org.jspecify.annotations.Nullable;

/**
 * Evaluates a pipeline's SQL, on values in their Java form. Only Spark can, so the program around
 * this library supplies it.
 */
public interface PipelineSql {
  /** Derived columns are then not known, and {@code where} and {@code deleted} are refused. */
  PipelineSql NONE =
      new PipelineSql() {
        @Override
        public ValueForm form(Pipeline pipeline) {
          if (!pipeline.shape().conditions().isEmpty()) {
            throw new RefusedException(
                "%s has where or deleted, which only Spark can evaluate. Test the job with the command kiosko simulate.",
                pipeline.source().fileName());
          }
          return ValueForm.JAVA;
        }

        @Override
        public Derived derived(LoadedPipeline loaded) {
          return new Derived(List.of(), row -> true);
        }
      };

  /**
   * A pipeline's derived columns.
   *
   * @param fill computes them into a row, after its joined columns; false if one fails on it
   */
  record Derived(List<Field> columns, Predicate<@Nullable Object[]> fill) {}

  /** {@link ValueForm#JAVA}, with the pipeline's conditions. */
  ValueForm form(Pipeline pipeline);

  Derived derived(LoadedPipeline loaded);
}
