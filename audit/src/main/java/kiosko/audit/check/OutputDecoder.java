package kiosko.audit.check;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.Serializable;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.nio.ByteBuffer;
import java.time.DateTimeException;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import kiosko.core.text.Text;
import kiosko.schemas.avro.AvroSchemas;
import kiosko.schemas.pipeline.Publication;
import kiosko.schemas.registry.SchemaRegistry;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;
import kiosko.schemas.wire.AvroResolution;
import kiosko.schemas.wire.AvroWalker;
import kiosko.schemas.wire.JsonReader;
import kiosko.schemas.wire.PayloadReader;
import kiosko.schemas.wire.RawRecord;
import kiosko.spark.row.SparkTypes;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** Reads a published record back into a row, independently of the publisher. Not thread-safe. */
final class OutputDecoder {
  /** What a task needs to make one. {@code history} is that of {@link PublishedColumns#history}. */
  record Source(Publication publish, List<List<Field>> history, @Nullable SchemaRegistry registry)
      implements Serializable {}

  private final List<Field> columns;
  private final PayloadReader values;
  private final int[] keyOrdinals;
  private final PayloadReader keys;

  OutputDecoder(Source source) {
    this.columns = source.history.get(0);
    this.values =
        switch (source.publish.format()) {
          case JSON -> new JsonReader(columns);
          case AVRO ->
              anyOf(
                  source.history.stream()
                      .filter(this::isStartOfColumns)
                      .map(OutputDecoder::avro)
                      .toList());
          case CONFLUENT ->
              PayloadReader.framed(
                  requireNonNull(source.registry)
                      .byId(
                          writer -> avro(columnsOf(writer.schema())),
                          () -> {
                            throw new BadValueException("its schema is not Avro");
                          }));
        };
    this.keyOrdinals =
        source.publish.key().stream().mapToInt(Field.names(columns)::indexOf).toArray();
    this.keys =
        keyOrdinals.length > 1
            ? new JsonReader(IntStream.of(keyOrdinals).mapToObj(columns::get).toList())
            : (bytes, start, end, row) -> row[0] = new String(bytes, start, end - start, UTF_8);
  }

  /**
   * Values in the form of Spark's rows; a column that the table has gained since is null. Throws
   * {@link BadValueException}.
   */
  @Nullable Object[] row(RawRecord record) {
    @Nullable Object[] row = new Object[columns.size()];
    ByteBuffer value = record.value();
    if (value == null) {
      throw new BadValueException("it has no value");
    }
    values.read(value, row);
    for (int i = 0; i < row.length; i++) {
      row[i] = typed(row[i], columns.get(i));
      if (row[i] == null && !columns.get(i).nullable()) {
        throw new BadValueException("it has no %s", columns.get(i).name());
      }
    }
    return row;
  }

  boolean hasKeyOf(RawRecord record, @Nullable Object[] row) {
    @Nullable Object[] parts = new Object[keyOrdinals.length];
    try {
      Optional.ofNullable(record.key()).ifPresent(key -> keys.read(key, parts));
      return IntStream.range(0, parts.length)
          .allMatch(
              i ->
                  Objects.equals(
                      typed(parts[i], columns.get(keyOrdinals[i])), row[keyOrdinals[i]]));
    } catch (BadValueException e) {
      return false;
    }
  }

  /** JSON has no negative zero that every parser keeps, so that counts as zero. */
  private static @Nullable Object typed(@Nullable Object value, Field column) {
    if (value == null) {
      return null;
    }
    ValueType type = column.type();
    try {
      Object converted =
          switch (type.kind()) {
            case DECIMAL ->
                fitted(
                    value instanceof BigDecimal number ? number : new BigDecimal(value.toString()),
                    type);
            case DOUBLE -> (Object) (Double.parseDouble(value.toString()) + 0.0);
            case INT ->
                value instanceof Integer
                    ? value
                    : (Object) new BigDecimal(value.toString()).intValueExact();
            case LONG ->
                value instanceof Long
                    ? value
                    : (Object) new BigDecimal(value.toString()).longValueExact();
            case TIMESTAMP -> value instanceof Instant ? value : Instant.parse(value.toString());
            case STRING, BOOLEAN, DATE -> type.kind().fromCanonical(value.toString());
          };
      return SparkTypes.internal(type, converted);
    } catch (ArithmeticException | IllegalArgumentException | DateTimeException e) {
      throw new BadValueException(
          "its %s is %s, which is no %s", column.name(), Text.quoted(value), type);
    }
  }

  /** Checks the size first: rescaling 1e99999999 would take minutes. */
  private static BigDecimal fitted(BigDecimal number, ValueType type) {
    long wholeDigits = (long) number.precision() - number.scale();
    if (number.signum() != 0
        && (wholeDigits > type.precision() - type.scale() || wholeDigits <= -type.scale())) {
      throw new ArithmeticException("out of range");
    }
    return number.setScale(type.scale(), RoundingMode.UNNECESSARY);
  }

  private boolean isStartOfColumns(List<Field> earlier) {
    return earlier.size() <= columns.size() && earlier.equals(columns.subList(0, earlier.size()));
  }

  private List<Field> columnsOf(Schema registered) {
    List<Field> first =
        columns.subList(
            0,
            registered.getType() == Schema.Type.RECORD
                ? Math.min(columns.size(), registered.getFields().size())
                : 0);
    if (!AvroSchemas.ofRows(first).equals(registered)) {
      throw new BadValueException("its schema is not that of the table's columns");
    }
    return first;
  }

  private static PayloadReader avro(List<Field> fields) {
    return new AvroWalker(AvroResolution.bind(AvroSchemas.ofRows(fields), fields), fields.size());
  }

  /**
   * Plain Avro does not say which of the table's schemas it has, but only one reads it to its end.
   */
  private static PayloadReader anyOf(List<PayloadReader> newestFirst) {
    return (bytes, start, end, row) -> {
      for (PayloadReader reader : newestFirst) {
        try {
          reader.read(bytes, start, end, row);
          return;
        } catch (BadValueException e) {
          Arrays.fill(row, null);
        }
      }
      throw new BadValueException("it is not Avro of the table's columns");
    };
  }
}
