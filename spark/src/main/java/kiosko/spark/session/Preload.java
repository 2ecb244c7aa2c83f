package kiosko.spark.session;

import com.google.common.reflect.Reflection;
import java.util.List;
import kiosko.core.time.Background;
import org.apache.parquet.column.values.bitpacking.Packer;
import org.apache.parquet.hadoop.metadata.ParquetMetadata;
import org.apache.spark.rdd.RDDOperationScope$;
import org.apache.spark.sql.catalyst.analysis.FunctionRegistry$;
import org.apache.spark.sql.catalyst.util.CollationFactory;
import org.codehaus.commons.compiler.CompileException;
import org.codehaus.janino.ClassBodyEvaluator;

/**
 * Initializes, on a core that would be idle while Spark starts, what a first query needs. Spark
 * would do it piece by piece on the query's own threads, which takes most of a second.
 */
final class Preload {
  private static final List<Class<?>> SLOW_TO_INITIALIZE =
      List.of(
          ParquetMetadata.class,
          Packer.class,
          CollationFactory.class,
          RDDOperationScope$.class,
          // This one waits for Spark's context.
          FunctionRegistry$.class);

  private Preload() {}

  /** A failure shows when that part is used. */
  static void start() {
    Background.run("preload", Preload::run);
  }

  private static void run() {
    try {
      // Spark compiles its generated code with Janino.
      new ClassBodyEvaluator()
          .cook(
              "int sum(int[] a) { int s = 0; for (int i = 0; i < a.length; i++) { s += (int) (a[i] > 0 ? a[i] : 0L); } return s; }");
    } catch (CompileException e) {
      throw new IllegalStateException(e);
    }
    SLOW_TO_INITIALIZE.forEach(Reflection::initialize);
  }
}
