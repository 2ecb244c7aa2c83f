package kiosko.job.publish;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.List;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;
import kiosko.spark.row.SparkTypes;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/** Encodes some columns of a row of {@code enriched}. Not thread-safe. */
interface RowWriter {
  byte @Nullable [] write(ColumnarBatch batch, int row) throws IOException;

  /**
   * A key of one column is its text, as JSON has it but without quotes. A key of several is a JSON
   * object.
   */
  static RowWriter ofKey(List<Field> columns, List<String> key) {
    int[] ordinals = key.stream().mapToInt(Field.names(columns)::indexOf).toArray();
    if (ordinals.length > 1) {
      return new JsonRowWriter(columns, ordinals);
    }
    int ordinal = ordinals[0];
    ValueType type = columns.get(ordinal).type();
    return (batch, row) -> {
      if (batch.column(ordinal).isNullAt(row)) {
        return null;
      }
      return type.kind() == ValueType.Kind.STRING
          ? batch.column(ordinal).getBinary(row)
          : SparkTypes.text(batch.getRow(row), ordinal, type).getBytes(UTF_8);
    };
  }
}
