package kiosko.tables.correction;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static kiosko.tables.correction.ErasedOrders.KEPT;

import com.google.common.hash.Hashing;
import java.io.Serializable;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.Field;
import kiosko.schemas.wire.IdReader;
import kiosko.schemas.wire.RawRecord;
import kiosko.spark.column.ColumnBatch;
import kiosko.spark.column.ColumnBuffer;
import kiosko.spark.row.SparkTypes;
import kiosko.tables.correction.ErasedOrders.Hash;
import org.apache.spark.sql.catalyst.InternalRow;
import org.jspecify.annotations.Nullable;

/**
 * Says whether an order is erased, and how: each answer is a kind, as in {@link ErasedOrders}. Not
 * thread-safe.
 */
public final class ErasureLookup implements Serializable {
  private final Erasures erasures;
  private final Pipeline pipeline;
  private final int[] inFields;
  private final ColumnBuffer[] id;
  private transient @Nullable ErasedOrders orders;
  private transient @Nullable IdReader reader;

  ErasureLookup(Erasures erasures) {
    this.erasures = erasures;
    this.pipeline = erasures.pipeline;
    this.inFields = ordinalsIn(Field.names(pipeline.fields()));
    this.id =
        erasures.id().stream()
            .map(
                name ->
                    new ColumnBuffer(
                        SparkTypes.of(pipeline.fields().get(pipeline.ordinalOf(name)).type())))
            .toArray(ColumnBuffer[]::new);
    Stream.of(id).forEach(column -> column.reserve(1));
  }

  /** Where a row of these columns has the id. */
  public int[] ordinalsIn(List<String> columns) {
    return erasures.id().stream().mapToInt(columns::indexOf).toArray();
  }

  /** Of a batch that starts with the pipeline's fields. */
  public int of(ColumnBatch orders, int row) {
    for (int i = 0; i < id.length; i++) {
      id[i].clear();
      id[i].copy(0, orders.column(inFields[i]), row);
    }
    return kindOfId();
  }

  /** Of Spark's values of the pipeline's fields. */
  public int of(@Nullable Object[] order) {
    return of(order, inFields);
  }

  /** Of the typed values of the id's fields, in the pipeline's order. */
  public int of(List<Object> values) {
    @Nullable Object[] order = new Object[pipeline.fields().size()];
    List<Field> fields = pipeline.idFields();
    for (int i = 0; i < fields.size(); i++) {
      order[pipeline.ordinalOf(fields.get(i).name())] =
          SparkTypes.internal(fields.get(i).type(), values.get(i));
    }
    return of(order);
  }

  public int of(@Nullable Object[] row, int[] ordinals) {
    for (int i = 0; i < id.length; i++) {
      id[i].clear();
      id[i].set(0, row[ordinals[i]]);
    }
    return kindOfId();
  }

  public int of(InternalRow row, int[] ordinals) {
    for (int i = 0; i < id.length; i++) {
      id[i].clear();
      id[i].copy(0, row, ordinals[i]);
    }
    return kindOfId();
  }

  /** Of a row that starts with {@link Erasures#id}. Spark's generated code calls this. */
  public int ofId(InternalRow row) {
    setId(row);
    return kindOfId();
  }

  /** Whether the record is of an erased order, or has the bytes of an erased reject. */
  public boolean covers(RawRecord record) {
    return covers(record, idOf(record));
  }

  /** For a caller that already has the record's {@link #idOf}. */
  public boolean covers(RawRecord record, Optional<List<Object>> read) {
    if (read.or(() -> idInKey(record)).filter(values -> of(values) != KEPT).isPresent()) {
      return true;
    }
    Hash bytes = hashOf(record);
    int position = orders().positionOf(bytes.high());
    return position >= 0 && orders().low()[position] == bytes.low();
  }

  public Optional<List<Object>> idOf(RawRecord record) {
    if (reader == null) {
      reader = new IdReader(pipeline, erasures.registry);
    }
    return reader.read(record);
  }

  /** Of a row that starts with {@link Erasures#id}. */
  public Hash hashOf(InternalRow row) {
    setId(row);
    return new Hash(hashOfId(orders().salt()), hashOfId(~orders().salt()));
  }

  public Hash hashOf(RawRecord record) {
    return new Hash(hashOf(record, 0), hashOf(record, 1));
  }

  private long hashOf(RawRecord record, int half) {
    byte[] key = requireNonNullElse(record.copyOfKey(), new byte[0]);
    return Hashing.sipHash24(orders().salt(), half)
        .newHasher()
        .putInt(key.length)
        .putBytes(key)
        .putBytes(requireNonNullElse(record.copyOfValue(), new byte[0]))
        .hash()
        .asLong();
  }

  /** A tombstone, or a value that is cut short, often has the id as its key. */
  private Optional<List<Object>> idInKey(RawRecord record) {
    byte[] key = record.copyOfKey();
    try {
      return key == null || id.length > 1
          ? Optional.empty()
          : Optional.of(IdReader.parse(pipeline, List.of(new String(key, UTF_8))));
    } catch (BadValueException e) {
      return Optional.empty();
    }
  }

  private void setId(InternalRow row) {
    for (int i = 0; i < id.length; i++) {
      id[i].clear();
      id[i].copy(0, row, i);
    }
  }

  private int kindOfId() {
    ErasedOrders erased = orders();
    int position = erased.positionOf(hashOfId(erased.salt()));
    return position >= 0 && erased.low()[position] == hashOfId(~erased.salt())
        ? erased.kinds()[position]
        : KEPT;
  }

  private long hashOfId(long seed) {
    long hash = seed;
    for (ColumnBuffer column : id) {
      hash = column.hash(0, hash);
    }
    return hash;
  }

  private ErasedOrders orders() {
    if (orders == null) {
      orders = erasures.orders.value();
    }
    return orders;
  }
}
