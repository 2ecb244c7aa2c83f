package kiosko.tables.current;

import java.util.List;
import java.util.stream.Stream;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.spark.column.ColumnBuffer;
import kiosko.spark.row.SparkTypes;
import kiosko.tables.commit.Columns;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.StructType;

/**
 * One row's id, what ranks it among that order's versions, and whether it is deleted. It is set
 * again for each row.
 */
final class OrderKey {
  final ColumnBuffer[] values;
  final int idColumns;
  private final List<String> names;

  /** The offset and the partition settle a tie, and are what identifies a record. */
  OrderKey(Pipeline pipeline, StructType columns) {
    this.names =
        Stream.concat(
                pipeline.idAndVersion().stream(),
                Stream.of(Columns.OFFSET, Columns.PARTITION, Pipeline.DELETED))
            .toList();
    this.values =
        names.stream()
            .map(name -> new ColumnBuffer(columns.apply(name).dataType()))
            .toArray(ColumnBuffer[]::new);
    this.idColumns = pipeline.id().size();
    Stream.of(values).forEach(column -> column.reserve(1));
  }

  Column[] columns() {
    return SparkTypes.columns(names);
  }

  /** The row has {@link #columns} from the ordinal {@code first} on. */
  void set(InternalRow row, int first) {
    for (int i = 0; i < values.length; i++) {
      values[i].clear();
      values[i].copy(0, row, first + i);
    }
  }

  long idHash() {
    long hash = 0;
    for (int i = 0; i < idColumns; i++) {
      hash = values[i].hash(0, hash);
    }
    return hash;
  }
}
