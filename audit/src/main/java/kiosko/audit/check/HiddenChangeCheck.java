package kiosko.audit.check;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.not;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import kiosko.core.kafka.KafkaConnection;
import kiosko.core.kafka.OffsetRange;
import kiosko.core.kafka.RangeReader;
import kiosko.schemas.outcome.Counts;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.value.Field;
import kiosko.schemas.wire.RawRecord;
import kiosko.simulator.reference.ReferenceDecoder;
import kiosko.simulator.reference.ReferenceModel;
import kiosko.simulator.verdict.Finding;
import kiosko.spark.row.InternalRows;
import kiosko.spark.row.OrderRows;
import kiosko.spark.row.SparkTypes;
import kiosko.tables.commit.Columns;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;

/**
 * Finds a filtered record that is a newer version of an order in {@code current}. The job makes a
 * conflict of one only if it reads it after that order. So this reads the whole topic, in an
 * incremental audit too.
 */
final class HiddenChangeCheck {
  // No user's column has a space in its name.
  private static final String RANK = "version rank";
  private static final String HIGHEST = "highest version";

  private HiddenChangeCheck() {}

  static Findings run(AuditInput input, AuditScope scope, Broadcast<BlockChecksums> tables) {
    Pipeline pipeline = input.current.pipeline();
    Counts counts = input.commit.state().counts();
    // The job counts such a change to a blanked order as erased.
    if (!pipeline.hasVersions()
        || pipeline.shape().where() == null
        || pipeline.keepFirst()
        || counts.filtered() + counts.erased() == 0) {
      return new Findings();
    }
    KafkaConnection kafka = input.kafka;
    String topic = input.consumed.topic();
    List<Field> key = keyOf(pipeline);
    // The key could change while nothing was enriched.
    List<ReferenceModel> models =
        input.filteringModels().stream()
            .filter(model -> Set.copyOf(keyOf(model.loaded().pipeline())).equals(Set.copyOf(key)))
            .toList();
    Dataset<Row> leftOut =
        InternalRows.toDataset(
            input.spark,
            scope
                .whole()
                .byTask(input.context, true)
                .flatMap(
                    ranges ->
                        keysLeftOut(kafka, topic, ranges, tables.value(), models, key).iterator()),
            SparkTypes.struct(key)
                .add(Columns.PARTITION, DataTypes.IntegerType)
                .add(Columns.OFFSET, DataTypes.LongType));
    if (input.increment.blocks() != null) {
      // The blocks that were not read again do not say which of their records are rejected.
      leftOut =
          leftOut.join(
              input.rejected, new String[] {Columns.PARTITION, Columns.OFFSET}, "left_anti");
    }
    String[] id = pipeline.id().toArray(String[]::new);
    Column rank = functions.struct(SparkTypes.columns(pipeline.shape().versionColumns()));
    Dataset<Row> highest =
        OrderRows.firstOf(input.enriched, pipeline)
            .groupBy(SparkTypes.columns(pipeline.id()))
            .agg(functions.max(functions.struct(rank.as(RANK), col(Pipeline.DELETED))).as(HIGHEST));
    return Findings.in(
        leftOut
            .join(highest, id)
            .where(
                rank.gt(col(HIGHEST).getField(RANK))
                    .and(not(col(HIGHEST).getField(Pipeline.DELETED))))
            .select(col(Columns.PARTITION), col(Columns.OFFSET), OrderRows.idText(pipeline.id())),
        row ->
            new Finding(
                Finding.Kind.WRONG,
                row.getInt(0),
                row.getLong(1),
                row.getString(2),
                "is left out by where, so current keeps an older version. If such a change ends an order, move that condition to deleted; to accept it, set on_conflict: keep_first"));
  }

  /** The names and types of the id's and the version's fields. */
  private static List<Field> keyOf(Pipeline pipeline) {
    return pipeline.idAndVersion().stream()
        .map(name -> Field.optional(name, pipeline.fields().get(pipeline.ordinalOf(name)).type()))
        .toList();
  }

  /** The key, the partition and the offset of each whole order that {@code where} leaves out. */
  private static List<InternalRow> keysLeftOut(
      KafkaConnection kafka,
      String topic,
      List<OffsetRange> ranges,
      BlockChecksums tables,
      List<ReferenceModel> models,
      List<Field> key) {
    List<KeyReader> newestFirst = models.stream().map(model -> KeyReader.of(model, key)).toList();
    List<InternalRow> keys = new ArrayList<>();
    try (RangeReader<ByteBuffer> reader = RangeReader.inPlace(kafka, topic)) {
      for (OffsetRange range : ranges) {
        reader.read(
            range,
            record -> {
              Block block = tables.blocks.get(Block.Key.of(record.partition(), record.offset()));
              if (block == null || !block.hasRow(record.offset())) {
                addIfLeftOut(RawRecord.of(record), newestFirst, keys);
              }
            });
      }
    }
    return keys;
  }

  /**
   * An old record may lack a field that is required today, so the first pipeline that reads it
   * whole decides.
   */
  private static void addIfLeftOut(
      RawRecord record, List<KeyReader> newestFirst, List<InternalRow> keys) {
    for (KeyReader reader : newestFirst) {
      ReferenceDecoder.Decoded decoded = reader.decoder.decode(record);
      if (decoded != null && !decoded.rows().isEmpty()) {
        if (decoded.filtered()) {
          int width = reader.ordinals.size();
          @Nullable Object[] key = new Object[width + 2];
          for (int i = 0; i < width; i++) {
            key[i] = decoded.rows().get(0)[reader.ordinals.get(i)];
          }
          key[width] = record.partition();
          key[width + 1] = record.offset();
          keys.add(new GenericInternalRow(key));
        }
        return;
      }
    }
  }

  /** One pipeline's decoder, and where its rows have the key. */
  private record KeyReader(ReferenceDecoder decoder, List<Integer> ordinals) {
    static KeyReader of(ReferenceModel model, List<Field> key) {
      Pipeline pipeline = model.loaded().pipeline();
      return new KeyReader(
          model.newDecoder(), Field.names(key).stream().map(pipeline::ordinalOf).toList());
    }
  }
}
