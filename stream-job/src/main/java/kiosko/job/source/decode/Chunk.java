package kiosko.job.source.decode;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.registry.SchemaRegistry;
import kiosko.schemas.wire.RawRecord;
import kiosko.spark.column.ColumnBatch;
import kiosko.spark.column.ColumnBuffer;
import kiosko.spark.row.SparkTypes;
import kiosko.tables.commit.Columns;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * Some consecutive records, decoded strictly into columns: a row for each item, and at least one
 * for each record. A task fills one chunk again and again. It keeps the records only until then,
 * and their bytes are not copied unless they are rejected.
 */
public final class Chunk {
  private final Pipeline pipeline;
  private final ColumnBatch columns;
  private final ColumnBuffer partitions;
  private final ColumnBuffer offsets;
  private final OrderDecoder decoder;
  private final boolean hasItems;
  private final int[] firstRows = new int[ColumnBatch.MAX_ROWS + 1];
  private List<RawRecord> records = List.of();
  private OrderDecoder.Kind[] kinds = {};
  private @Nullable String[] problems = {};
  private int size;

  public Chunk(Pipeline pipeline, @Nullable SchemaRegistry registry) {
    this.pipeline = pipeline;
    this.columns = new ColumnBatch(schema(pipeline));
    this.partitions = columns.column(pipeline.fields().size());
    this.offsets = columns.column(pipeline.fields().size() + 1);
    this.decoder = new OrderDecoder(pipeline, registry, columns);
    this.hasItems = pipeline.hasItems();
  }

  /** The pipeline's fields, then the partition and the offset. */
  public static StructType schema(Pipeline pipeline) {
    return SparkTypes.struct(pipeline.fields())
        .asNullable()
        .add(Columns.PARTITION, DataTypes.IntegerType, false)
        .add(Columns.OFFSET, DataTypes.LongType, false);
  }

  /**
   * Decodes records from the start of the list, and stops at {@link ColumnBatch#MAX_ROWS} rows, or
   * sooner if items repeat much of their order's text. {@link #size} says how many it took.
   */
  public void decode(List<RawRecord> next) {
    int most = Math.min(next.size(), ColumnBatch.MAX_ROWS);
    records = next;
    kinds = new OrderDecoder.Kind[most];
    problems = new String[most];
    columns.reset(hasItems ? ColumnBatch.CAPACITY : most);
    int row = 0;
    long repeatedBytes = 0;
    for (size = 0;
        size < most && row < ColumnBatch.MAX_ROWS && repeatedBytes < ColumnBatch.MAX_BYTES;
        size++) {
      RawRecord record = next.get(size);
      kinds[size] = decoder.decode(record, row);
      problems[size] = decoder.problem();
      if (decoder.rows() > 1) {
        repeatedBytes += decoder.rows() * decoder.textBytes(row);
      }
      for (int end = row + decoder.rows(); row < end; row++) {
        partitions.setNumber(row, record.partition());
        offsets.setNumber(row, record.offset());
      }
      firstRows[size + 1] = row;
    }
    columns.truncate(row);
  }

  /** How many records it has taken. */
  public int size() {
    return size;
  }

  /**
   * A record's rows end at {@code firstRow(record + 1)}, which is valid for the last record too.
   */
  public int firstRow(int record) {
    return firstRows[record];
  }

  /** As in {@link #schema}. */
  public ColumnBatch columns() {
    return columns;
  }

  public ColumnBuffer partitions() {
    return partitions;
  }

  public ColumnBuffer offsets() {
    return offsets;
  }

  public RawRecord record(int record) {
    return records.get(record);
  }

  public boolean isOrder(int record) {
    return kinds[record] == OrderDecoder.Kind.ORDER;
  }

  /** Whether {@code where} leaves out what would be a valid version of an order. */
  public boolean isLeftOut(int record) {
    return kinds[record] == OrderDecoder.Kind.LEFT_OUT;
  }

  /** Why the record is malformed; null if it is not. */
  public @Nullable String problem(int record) {
    return problems[record];
  }

  /** Some of the order's fields as text, by name. Those that are null are left out. */
  public Map<String, String> textOf(int record, List<String> fields) {
    Map<String, String> texts = new LinkedHashMap<>();
    for (String name : fields) {
      int ordinal = pipeline.ordinalOf(name);
      Object value = columns.column(ordinal).get(firstRow(record));
      if (value != null) {
        texts.put(name, SparkTypes.text(value, pipeline.fields().get(ordinal).type()));
      }
    }
    return texts;
  }
}
