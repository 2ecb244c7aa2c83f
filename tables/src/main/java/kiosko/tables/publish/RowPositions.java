package kiosko.tables.publish;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.io.Serializable;
import java.util.List;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.value.Field;
import kiosko.tables.commit.Columns;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/** Finds the {@link RowPosition} of a row of {@code enriched} among its columns. */
public final class RowPositions implements Serializable {
  private final int sequence;
  private final int partition;
  private final int offset;
  private final int item;

  public RowPositions(List<Field> columns, Pipeline pipeline) {
    List<String> names = Field.names(columns);
    this.sequence = names.indexOf(Columns.SEQUENCE);
    this.partition = names.indexOf(Columns.PARTITION);
    this.offset = names.indexOf(Columns.OFFSET);
    this.item = pipeline.hasItems() ? names.indexOf(Pipeline.ITEM_INDEX) : -1;
  }

  public RowPosition of(ColumnarBatch batch, int row) {
    return new RowPosition(
        batch.column(sequence).getLong(row),
        batch.column(partition).getInt(row),
        batch.column(offset).getLong(row),
        item < 0 || batch.column(item).isNullAt(row) ? 0 : batch.column(item).getInt(row));
  }

  /** Of typed values, of which Kiosko's own are not null. */
  public RowPosition of(@Nullable Object[] row) {
    return new RowPosition(
        (long) requireNonNull(row[sequence]),
        (int) requireNonNull(row[partition]),
        (long) requireNonNull(row[offset]),
        item < 0 ? 0 : (int) requireNonNullElse(row[item], 0));
  }
}
