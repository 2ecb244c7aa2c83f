package kiosko.joinlab;

import com.google.common.collect.Streams;
import java.io.Serializable;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.LongFunction;
import java.util.stream.Stream;
import kiosko.inputs.dimension.Dimension;
import kiosko.inputs.dimension.LoadedPipeline;
import kiosko.inputs.file.RowFile;
import kiosko.job.source.decode.TaskChunk;
import kiosko.producer.generate.Catalog;
import kiosko.producer.generate.DataSet;
import kiosko.producer.generate.Dirt;
import kiosko.producer.generate.Order;
import kiosko.producer.generate.OrderGenerator;
import kiosko.producer.replay.OrderFile;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.pipeline.PipelineFile;
import kiosko.schemas.value.Conversion;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;
import kiosko.schemas.wire.RawRecord;
import kiosko.spark.row.InternalRows;
import kiosko.spark.row.SparkTypes;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.jspecify.annotations.Nullable;

/** Makes orders as rows of a pipeline's fields, with no broker. */
interface OrderSource extends Serializable {
  /** A function from order number to row, for use by one task. */
  LongFunction<InternalRow> start();

  static OrderSource of(List<InternalRow> rows) {
    return () -> number -> rows.get((int) number);
  }

  /** The rows of the file's first orders, without those that the job would not join. */
  static List<InternalRow> rowsOf(OrderFile file, Pipeline pipeline, long count) {
    if (!pipeline.hasItems() && pipeline.shape().conditions().isEmpty()) {
      try (Stream<RowFile.Line> lines = file.rows()) {
        return lines
            .limit(count)
            .map(line -> row(pipeline.fields(), line.values()))
            .map(InternalRows.packer(SparkTypes.struct(pipeline.fields())))
            .toList();
      }
    }
    TaskChunk chunk = new TaskChunk(pipeline.unframed(), null);
    int id = pipeline.ordinalOf(pipeline.id().get(0));
    int deleted = pipeline.deletedOrdinal();
    try (Stream<byte[]> values = file.values()) {
      return Streams.stream(chunk.rowsOf(values.limit(count).map(RawRecord::ofValue).iterator()))
          .filter(row -> !row.isNullAt(id) && (deleted < 0 || !row.getBoolean(deleted)))
          .map(InternalRows.packer(chunk.schema()))
          .toList();
    }
  }

  static OrderSource of(LoadedPipeline loaded, Catalog catalog) {
    Pipeline pipeline = loaded.pipeline();
    boolean builtIn = pipeline.fields().equals(PipelineFile.builtIn().pipeline().fields());
    return builtIn
        ? generated(pipeline.fields(), DataSet.of(42, catalog, Dirt.NONE))
        : synthetic(loaded);
  }

  private static OrderSource generated(List<Field> fields, DataSet dataSet) {
    return () -> {
      OrderGenerator generator = new OrderGenerator(dataSet);
      Conversion price = new Conversion(fields.get(5), ZoneOffset.UTC);
      return number -> {
        Order order = generator.order(number);
        Object[] values = {
          order.orderId(),
          order.franchiseId(),
          order.storeId(),
          order.productId(),
          order.quantity(),
          price.apply(order.unitPrice()),
          Instant.ofEpochMilli(order.orderTs())
        };
        return row(fields, values);
      };
    };
  }

  /** For a user's pipeline: keys drawn from its dimensions' rows, and small values for the rest. */
  private static OrderSource synthetic(LoadedPipeline loaded) {
    List<Field> fields = loaded.pipeline().fields();
    List<String> names = Field.names(fields);
    return () ->
        number -> {
          SplittableRandom random = new SplittableRandom(number);
          @Nullable Object[] values =
              fields.stream().map(field -> anyValue(field.type(), random)).toArray();
          for (Dimension dimension : loaded.dimensions()) {
            List<@Nullable Object> chosen =
                dimension.rows().get(random.nextInt(dimension.rows().size()));
            // A row's keys, and the start of its period, come first in it.
            List<Field> joined =
                Stream.concat(dimension.keys().stream(), Stream.ofNullable(dimension.validAt()))
                    .toList();
            for (int i = 0; i < joined.size(); i++) {
              if (names.contains(joined.get(i).name()) && chosen.get(i) != null) {
                values[names.indexOf(joined.get(i).name())] = chosen.get(i);
              }
            }
          }
          return row(fields, values);
        };
  }

  private static Object anyValue(ValueType type, SplittableRandom random) {
    int small = random.nextInt(1, 8);
    return switch (type.kind()) {
      case STRING -> Integer.toString(random.nextInt(100_000));
      case INT -> small;
      case LONG -> (long) small;
      case DOUBLE -> (double) small;
      case DECIMAL ->
          BigDecimal.valueOf(small, type.scale() < type.precision() ? 0 : 1)
              .setScale(type.scale(), RoundingMode.UNNECESSARY);
      case BOOLEAN -> random.nextBoolean();
      case DATE -> LocalDate.of(2026, 1, small);
      case TIMESTAMP -> LocalDate.of(2026, 1, small).atTime(12, 0).toInstant(ZoneOffset.UTC);
    };
  }

  private static InternalRow row(List<Field> fields, @Nullable Object[] values) {
    @Nullable Object[] internal = new Object[fields.size()];
    for (int i = 0; i < internal.length; i++) {
      Field field = fields.get(i);
      // Such an order has one item, and is not deleted.
      internal[i] =
          field.origin() == Field.Origin.ITEMS
              ? (Object) 0
              : field.origin() == Field.Origin.NONE
                  ? (Object) false
                  : SparkTypes.internal(field.type(), values[i]);
    }
    return new GenericInternalRow(internal);
  }
}
