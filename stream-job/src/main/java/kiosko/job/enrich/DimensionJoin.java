package kiosko.job.enrich;

import static org.apache.spark.sql.functions.coalesce;
import static org.apache.spark.sql.functions.concat;
import static org.apache.spark.sql.functions.concat_ws;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.when;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kiosko.inputs.dimension.Dimension;
import kiosko.inputs.dimension.LoadedPipeline;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;
import kiosko.spark.row.OrderRows;
import kiosko.spark.row.SparkTypes;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/**
 * The join of orders to one dimension. Its columns get names that no column of an order can have.
 */
public final class DimensionJoin {
  private final Dimension dimension;
  private final Pipeline pipeline;
  private final boolean ofItem;
  private final List<String> names = new ArrayList<>();

  public DimensionJoin(LoadedPipeline loaded, int position) {
    this.dimension = loaded.dimensions().get(position);
    this.pipeline = loaded.pipeline();
    this.ofItem = dimension.isJoinedOn(loaded.itemColumns());
    for (int i = 0; i < dimension.firstKept(); i++) {
      names.add("dimension " + position + " key " + i);
    }
    names.addAll(Field.names(dimension.kept()));
  }

  public StructType columns() {
    List<ValueType> types = dimension.rowTypes();
    return DataTypes.createStructType(
        IntStream.range(0, names.size())
            .mapToObj(
                i ->
                    DataTypes.createStructField(
                        names.get(i), SparkTypes.of(types.get(i)), i >= dimension.keys().size()))
            .toList());
  }

  public Dataset<Row> rows(SparkSession spark) {
    return spark.createDataFrame(
        dimension.rows().stream().map(row -> RowFactory.create(row.toArray())).toList(), columns());
  }

  /** Equalities on the keys, which keep it a hash join, and the validity period if there is one. */
  public Column condition() {
    return IntStream.range(0, dimension.keys().size())
        .mapToObj(i -> orderKey(i).equalTo(dimensionKey(i)))
        .reduce(period(), Column::and);
  }

  /** False for a row that is not joined to this dimension, such as a deletion. */
  public Column applies() {
    return OrderRows.hasValues(pipeline, ofItem);
  }

  public boolean isOfItem() {
    return ofItem;
  }

  public Column period() {
    int keys = dimension.keys().size();
    Field validAt = dimension.validAt();
    if (validAt == null) {
      return lit(true);
    }
    Column at = SparkTypes.column(validAt.name());
    Column from = dimensionKey(keys);
    Column to = dimensionKey(keys + 1);
    return from.isNull().or(from.leq(at)).and(to.isNull().or(at.lt(to)));
  }

  public Column orderKey(int index) {
    Field key = dimension.keys().get(index);
    Column value = SparkTypes.column(key.name());
    return key.type().equals(ValueType.STRING) ? SparkTypes.trimmed(value) : value;
  }

  public Column dimensionKey(int index) {
    return SparkTypes.column(names.get(index));
  }

  /** After an outer join: why the order is unmatched, or null if it is not. */
  Column mismatch() {
    if (dimension.spec().optional()) {
      return lit(null).cast(DataTypes.StringType);
    }
    Column[] sought =
        Stream.concat(dimension.keys().stream(), Stream.ofNullable(dimension.validAt()))
            .map(
                key ->
                    concat(
                        lit(key.name() + " "),
                        coalesce(
                            SparkTypes.column(key.name()).cast(DataTypes.StringType), lit("null"))))
            .toArray(Column[]::new);
    return when(
        applies().and(dimensionKey(0).isNull()),
        OrderRows.describe(
            pipeline,
            ofItem,
            concat(lit(dimension.name() + " has no row for "), concat_ws(", ", sought))));
  }
}
