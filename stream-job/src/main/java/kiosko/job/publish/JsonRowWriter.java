package kiosko.job.publish;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.io.SerializedString;
import com.fasterxml.jackson.core.util.ByteArrayBuilder;
import java.io.IOException;
import java.time.LocalDate;
import java.util.List;
import java.util.stream.IntStream;
import kiosko.core.text.Text;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;
import org.apache.commons.io.function.Uncheck;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** A row as a JSON object. A decimal has all of its digits, and a time is in ISO 8601 and UTC. */
final class JsonRowWriter implements RowWriter {
  private static final JsonFactory JSON = new JsonFactory();

  private final int[] ordinals;
  private final ValueType[] types;
  private final SerializedString[] names;
  private final ByteArrayBuilder bytes = new ByteArrayBuilder(1 << 12);
  private final JsonGenerator json;
  private final ValueChars value = new ValueChars();

  JsonRowWriter(List<Field> columns, int[] ordinals) {
    this.ordinals = ordinals;
    this.types =
        IntStream.of(ordinals).mapToObj(i -> columns.get(i).type()).toArray(ValueType[]::new);
    this.names =
        IntStream.of(ordinals)
            .mapToObj(i -> new SerializedString(columns.get(i).name()))
            .toArray(SerializedString[]::new);
    this.json = Uncheck.get(() -> JSON.createGenerator(bytes).setRootValueSeparator(null));
  }

  @Override
  public byte[] write(ColumnarBatch batch, int row) throws IOException {
    bytes.reset();
    json.writeStartObject();
    for (int i = 0; i < ordinals.length; i++) {
      json.writeFieldName(names[i]);
      ColumnVector column = batch.column(ordinals[i]);
      if (column.isNullAt(row)) {
        json.writeNull();
      } else {
        write(column, row, types[i]);
      }
    }
    json.writeEndObject();
    json.flush();
    return bytes.toByteArray();
  }

  private void write(ColumnVector column, int row, ValueType type) throws IOException {
    switch (type.kind()) {
      case STRING -> {
        byte[] text = column.getBinary(row);
        json.writeUTF8String(text, 0, text.length);
      }
      case INT -> json.writeNumber(column.getInt(row));
      case LONG -> json.writeNumber(column.getLong(row));
      case DOUBLE -> json.writeNumber(column.getDouble(row));
      case DECIMAL -> write(column.getDecimal(row, type.precision(), type.scale()), type);
      case BOOLEAN -> json.writeBoolean(column.getBoolean(row));
      case DATE -> json.writeString(LocalDate.ofEpochDay(column.getInt(row)).toString());
      case TIMESTAMP -> json.writeString(value.chars(), 0, value.time(column.getLong(row)));
    }
  }

  private void write(Decimal number, ValueType type) throws IOException {
    if (type.isShortDecimal()) {
      json.writeNumber(value.chars(), 0, value.decimal(number.toUnscaledLong(), type.scale()));
    } else {
      json.writeNumber(Text.plain(number.toJavaBigDecimal()));
    }
  }
}
