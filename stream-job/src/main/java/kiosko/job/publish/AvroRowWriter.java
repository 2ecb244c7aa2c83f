package kiosko.job.publish;

import com.fasterxml.jackson.core.util.ByteArrayBuilder;
import java.io.IOException;
import java.math.BigInteger;
import java.util.List;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;
import org.apache.avro.io.BinaryEncoder;
import org.apache.avro.io.EncoderFactory;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** A row in the schema of {@link AvroSchemas#ofRows}, after a prefix. */
final class AvroRowWriter implements RowWriter {
  private final byte[] prefix;
  private final Field[] columns;
  private final ByteArrayBuilder bytes = new ByteArrayBuilder(1 << 12);
  private final BinaryEncoder avro = EncoderFactory.get().binaryEncoder(bytes, null);

  AvroRowWriter(byte[] prefix, List<Field> columns) {
    this.prefix = prefix;
    this.columns = columns.toArray(Field[]::new);
  }

  @Override
  public byte[] write(ColumnarBatch batch, int row) throws IOException {
    bytes.reset();
    bytes.write(prefix);
    for (int i = 0; i < columns.length; i++) {
      ColumnVector column = batch.column(i);
      boolean isPresent = !columns[i].nullable() || !column.isNullAt(row);
      if (columns[i].nullable()) {
        avro.writeIndex(isPresent ? 1 : 0);
      }
      if (isPresent) {
        write(column, row, columns[i].type());
      }
    }
    avro.flush();
    return bytes.toByteArray();
  }

  private void write(ColumnVector column, int row, ValueType type) throws IOException {
    switch (type.kind()) {
      case STRING -> avro.writeBytes(column.getBinary(row));
      case INT, DATE -> avro.writeInt(column.getInt(row));
      case LONG, TIMESTAMP -> avro.writeLong(column.getLong(row));
      case DOUBLE -> avro.writeDouble(column.getDouble(row));
      case BOOLEAN -> avro.writeBoolean(column.getBoolean(row));
      case DECIMAL -> {
        Decimal number = column.getDecimal(row, type.precision(), type.scale());
        avro.writeBytes(
            (type.isShortDecimal()
                    ? BigInteger.valueOf(number.toUnscaledLong())
                    : number.toJavaBigDecimal().unscaledValue())
                .toByteArray());
      }
    }
  }
}
