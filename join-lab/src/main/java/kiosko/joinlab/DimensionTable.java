package kiosko.joinlab;

import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.not;

import java.util.List;
import java.util.stream.IntStream;
import kiosko.inputs.dimension.Dimension;
import kiosko.inputs.dimension.DimensionFiles;
import kiosko.inputs.dimension.LoadedPipeline;
import kiosko.job.enrich.DimensionJoin;
import kiosko.schemas.pipeline.PipelineFile;
import kiosko.spark.plan.SizeEstimates;
import kiosko.spark.row.SparkTypes;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataTypes;

/**
 * A dimension as Spark's planner would see its file: the rows are Kiosko's reading of it, and the
 * estimate is the one that Spark makes of any file, its size on disk scaled to the columns used.
 */
record DimensionTable(
    Dimension dimension, DimensionJoin join, long bytesOnDisk, Dataset<Row> rows) {
  static DimensionTable of(
      SparkSession spark, LoadedPipeline loaded, int position, PipelineFile file) {
    Dimension dimension = loaded.dimensions().get(position);
    DimensionJoin join = new DimensionJoin(loaded, position);
    long bytes = DimensionFiles.bytesOf(file, dimension);
    Dataset<Row> whole = join.rows(spark);
    int unused =
        file.resolve(dimension.spec())
                .map(path -> DimensionFiles.open(path, dimension.spec()).columns().size())
                .orElse(0)
            - join.columns().size();
    for (int i = 0; i < unused; i++) {
      whole = whole.withColumn("unused " + i, lit(null).cast(DataTypes.StringType));
    }
    Column[] used = SparkTypes.columns(List.of(join.columns().fieldNames()));
    return new DimensionTable(
        dimension, join, bytes, SizeEstimates.withSize(whole, bytes).select(used));
  }

  String name() {
    return dimension.name();
  }

  /** An order with no items has no row in a dimension of its items, and is kept. */
  boolean isOuter() {
    return dimension.spec().optional() || join.isOfItem();
  }

  /** After the join: without the rows that the job would reject. */
  Dataset<Row> matched(Dataset<Row> joined) {
    return isOuter() && !dimension.spec().optional()
        ? joined.where(join.dimensionKey(0).isNotNull().or(not(join.applies())))
        : joined;
  }

  /** The same condition, with each key compared as a range, so that Spark sees no equality. */
  Column conditionWithoutEquality() {
    return IntStream.range(0, dimension.keys().size())
        .mapToObj(i -> join.orderKey(i).between(join.dimensionKey(i), join.dimensionKey(i)))
        .reduce(join.period(), Column::and);
  }
}
