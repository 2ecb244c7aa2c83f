package kiosko.simulator.output;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Streams;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;
import kiosko.core.kafka.KafkaConnection;
import kiosko.inputs.dimension.LoadedPipeline;
import kiosko.schemas.pipeline.OrderShape;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.pipeline.PipelineFile;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;
import kiosko.schemas.wire.RawRecord;
import kiosko.simulator.reference.PipelineSql;
import kiosko.simulator.reference.ReferenceDecoder;
import kiosko.simulator.reference.ReferenceJoin;
import kiosko.simulator.reference.ReferenceModel;
import kiosko.simulator.reference.ValueForm;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/** The rows that a pipeline makes of each record, as a job's output should have them. */
final class ExpectedRows {
  /**
   * One order, or one of its items.
   *
   * @param key each of {@link #key}, as text
   * @param values of {@link #columns}, without the derived ones until {@link Reader#derive}
   */
  @SuppressWarnings("ArrayRecordComponent") // They are never compared.
  record Row(List<String> key, IdTable.Hash hash, @Nullable Object[] values) {}

  /**
   * What a record that is not malformed gives.
   *
   * @param rows none if it is filtered
   * @param missed the dimensions that have no row for it
   * @param isBare whether it is a deletion, or an order with no items. A job need write no row for
   *     those
   */
  record Order(List<Row> rows, BitSet missed, boolean isBare) {}

  final Pipeline pipeline;

  /** The joined columns, then the derived ones, and then the record's partition and offset. */
  final List<Field> columns;

  /** The columns that tell one row from another: the id, the version, and the item's index. */
  final List<Field> key;

  private final ReferenceModel model;
  private final PipelineSql sql;
  private final List<Field> derivedColumns;
  private final int[] keyOrdinals;

  ExpectedRows(PipelineFile file, PipelineSql sql, KafkaConnection kafka, String topic) {
    LoadedPipeline loaded = LoadedPipeline.load(file, kafka);
    this.pipeline = file.pipeline();
    this.model = new ReferenceModel(loaded, kafka, topic, sql.form(pipeline));
    this.sql = sql;
    this.derivedColumns = sql.derived(loaded).columns();
    this.columns =
        ImmutableList.<Field>builder()
            .addAll(loaded.joinedColumns())
            .addAll(derivedColumns)
            .add(
                Field.required("kafka_partition", ValueType.of(ValueType.Kind.INT)),
                Field.required(OrderShape.OFFSET, ValueType.of(ValueType.Kind.LONG)))
            .build();
    this.keyOrdinals =
        Streams.concat(
                pipeline.id().stream(),
                pipeline.shape().versionColumns().stream(),
                pipeline.items().stream().map(Field::name))
            .mapToInt(Field.names(columns)::indexOf)
            .toArray();
    this.key = IntStream.of(keyOrdinals).mapToObj(columns::get).toList();
  }

  /** Without the record's partition and offset. */
  List<Field> ownColumns() {
    return columns.subList(0, columns.size() - 2);
  }

  boolean isDerived(Field column) {
    return derivedColumns.contains(column);
  }

  /** The derived columns whose values are not known here. */
  List<String> unknownColumns() {
    return derivedColumns.isEmpty()
        ? pipeline.derived().stream().map(Pipeline.DerivedColumn::name).toList()
        : List.of();
  }

  /** Not thread-safe. */
  final class Reader {
    private final ReferenceDecoder decoder = model.newDecoder();
    private final List<ReferenceJoin> joins = model.joins();
    private final PipelineSql.Derived derived = sql.derived(model.loaded());

    /** Null if the record is malformed. */
    @Nullable Order of(ConsumerRecord<byte[], byte[]> record) {
      ReferenceDecoder.Decoded decoded = decoder.decode(RawRecord.ofBytes(record));
      if (decoded == null) {
        return null;
      }
      List<Row> rows = new ArrayList<>();
      BitSet missed = new BitSet();
      boolean isBare = false;
      for (int item = 0; !decoded.filtered() && item < decoded.rows().size(); item++) {
        @Nullable Object[] values = Arrays.copyOf(decoded.rows().get(item), columns.size());
        values[values.length - 2] = record.partition();
        values[values.length - 1] = record.offset();
        for (int i = 0; i < joins.size(); i++) {
          if (!joins.get(i).join(values, 1, optionalMiss -> {})) {
            missed.set(i);
          }
        }
        isBare =
            (pipeline.hasItems() && values[pipeline.itemOrdinal()] == null)
                || (pipeline.hasVersions()
                    && Boolean.TRUE.equals(values[pipeline.deletedOrdinal()]));
        List<String> id =
            IntStream.of(keyOrdinals)
                .mapToObj(i -> ValueForm.JAVA.print(columns.get(i).type(), values[i]))
                .toList();
        rows.add(new Row(id, IdTable.Hash.of(id), values));
      }
      return new Order(rows, missed, isBare);
    }

    /** False if an expression fails on it. */
    boolean derive(Row row) {
      return derived.fill().test(row.values);
    }
  }
}
