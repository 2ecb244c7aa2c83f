package kiosko.job.source.decode;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.registry.SchemaRegistry;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.Conversion;
import kiosko.schemas.wire.Framing;
import kiosko.spark.column.ColumnBatch;
import kiosko.spark.column.ColumnBuffer;
import kiosko.spark.row.SparkTypes;
import kiosko.tables.commit.Columns;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * Some consecutive records, decoded strictly into columns: each has all of the pipeline's fields,
 * or a problem and only nulls. A task fills one chunk again and again. It keeps the records only
 * until then, and their bytes are not copied unless they are rejected.
 */
public final class Chunk {
  private final Pipeline pipeline;
  private final ColumnBatch columns;
  private final FieldColumn[] fields;
  private final ValueReader reader;
  private final @Nullable Object[] values;
  private List<ConsumerRecord<ByteBuffer, ByteBuffer>> records = List.of();
  private @Nullable String[] problems = {};

  public Chunk(Pipeline pipeline, @Nullable SchemaRegistry registry) {
    List<Conversion> conversions = pipeline.conversions();
    this.pipeline = pipeline;
    this.columns = new ColumnBatch(schema(pipeline));
    this.fields = new FieldColumn[conversions.size()];
    Arrays.setAll(fields, i -> new FieldColumn(conversions.get(i), columns.column(i)));
    this.reader = ValueReader.of(pipeline, List.of(fields), registry);
    this.values = new Object[fields.length];
  }

  /** The pipeline's fields, then the partition and the offset. */
  public static StructType schema(Pipeline pipeline) {
    return SparkTypes.struct(pipeline.fields())
        .asNullable()
        .add(Columns.PARTITION, DataTypes.IntegerType, false)
        .add(Columns.OFFSET, DataTypes.LongType, false);
  }

  /** Takes up to {@link ColumnBatch#MAX_ROWS} records, whose buffers are on the heap. */
  public void decode(List<ConsumerRecord<ByteBuffer, ByteBuffer>> next) {
    records = next;
    problems = new String[next.size()];
    columns.reset(next.size());
    for (int row = 0; row < problems.length; row++) {
      ConsumerRecord<ByteBuffer, ByteBuffer> record = next.get(row);
      problems[row] = decode(record.value(), row);
      partitions().setNumber(row, record.partition());
      offsets().setNumber(row, record.offset());
    }
  }

  /** Makes this a chunk of one record with that value. */
  public void decodeOne(byte @Nullable [] value) {
    decode(
        List.of(
            new ConsumerRecord<>("", 0, 0, null, value == null ? null : ByteBuffer.wrap(value))));
  }

  public int size() {
    return records.size();
  }

  /** As in {@link #schema}. */
  public ColumnBatch columns() {
    return columns;
  }

  public ColumnBuffer partitions() {
    return columns.column(fields.length);
  }

  public ColumnBuffer offsets() {
    return columns.column(fields.length + 1);
  }

  public ConsumerRecord<ByteBuffer, ByteBuffer> record(int row) {
    return records.get(row);
  }

  /** Why the record is malformed; null if it is not. */
  public @Nullable String problem(int row) {
    return problems[row];
  }

  public static int sizeOf(ConsumerRecord<ByteBuffer, ByteBuffer> record) {
    return (record.key() == null ? 0 : record.key().remaining())
        + (record.value() == null ? 0 : record.value().remaining());
  }

  /** A copy of a record's key or value. */
  public static byte @Nullable [] bytesOf(@Nullable ByteBuffer part) {
    if (part == null) {
      return null;
    }
    byte[] bytes = new byte[part.remaining()];
    part.get(part.position(), bytes);
    return bytes;
  }

  private @Nullable String decode(@Nullable ByteBuffer value, int row) {
    for (int i = 0; i < fields.length; i++) {
      fields[i].moveTo(row);
      values[i] = null;
    }
    try {
      ByteBuffer payload = Framing.requirePayload(value);
      int start = payload.arrayOffset() + payload.position();
      reader.read(payload.array(), start, start + payload.remaining(), values);
      for (int i = 0; i < fields.length; i++) {
        fields[i].finish(values[i]);
      }
      return null;
    } catch (BadValueException e) {
      for (FieldColumn field : fields) {
        field.setNull();
      }
      return e.detail() + Framing.advice(bytesOf(value), pipeline.wireFormat());
    }
  }
}
