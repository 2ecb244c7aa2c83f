package kiosko.bench.peer;

import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.pipeline.PipelineFile;
import kiosko.schemas.value.Conversion;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.Items;
import kiosko.schemas.wire.JsonReader;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Produced;
import org.jspecify.annotations.Nullable;

/**
 * The web shop's job with its items and its filter in Kafka Streams. It uses Kiosko's own JSON
 * reader and conversions, and writes each row as Avro.
 */
public final class StreamsItemsJob {
  /** An item of an order that is joined to its store. An order with no items has one of nulls. */
  @SuppressWarnings("ArrayRecordComponent") // They are never compared.
  private record Line(@Nullable Object[] values, String store) {}

  private final List<Conversion> conversions;
  private final ThreadLocal<JsonReader> readers;
  private final int[] ofOrder;
  private final int[] ofItem;
  private final int items;
  private final int quantity;
  private final int price;

  private StreamsItemsJob(Pipeline pipeline) {
    this.conversions = pipeline.conversions();
    this.readers = ThreadLocal.withInitial(() -> new JsonReader(pipeline.fields()));
    this.ofOrder = Field.ordinals(pipeline.fields(), Field::isOfOrder);
    this.ofItem = Field.ordinals(pipeline.fields(), field -> field.origin() == Field.Origin.ITEM);
    this.items = pipeline.itemOrdinal();
    this.quantity = pipeline.ordinalOf("quantity");
    this.price = pipeline.ordinalOf("price");
  }

  /** Takes the pipeline file, the output topic, the rows to stop after, and a state folder. */
  public static void main(String[] arguments) throws InterruptedException {
    Pipeline pipeline = PipelineFile.load(Path.of(arguments[0])).pipeline();
    StreamsItemsJob job = new StreamsItemsJob(pipeline);
    int test = pipeline.ordinalOf("test");
    int store = pipeline.ordinalOf("store_id");
    int sku = pipeline.ordinalOf("sku");
    CountDownLatch remaining = new CountDownLatch(Integer.parseInt(arguments[2]));
    StreamsBuilder builder = new StreamsBuilder();
    StreamsJob.firstOfEachKey(
            builder,
            builder.stream(pipeline.topic(), Consumed.with(Serdes.ByteArray(), Serdes.ByteArray())))
        .mapValues(job::decode)
        .filter((key, order) -> Boolean.FALSE.equals(order[test]))
        .join(
            StreamsJob.dimension(builder, "stores.csv"),
            (key, order) -> String.valueOf(order[store]),
            Line::new)
        .flatMapValues(job::linesOf)
        .leftJoin(
            StreamsJob.dimension(builder, "products.csv"),
            (key, line) -> String.valueOf(line.values[sku]),
            job::encode)
        .peek((key, value) -> remaining.countDown())
        .to(arguments[1], Produced.with(Serdes.ByteArray(), Serdes.ByteArray()));
    StreamsJob.run(builder, StreamsJob.settings(arguments[1], 2000, arguments[3]), remaining);
  }

  private @Nullable Object[] decode(byte[] json) {
    @Nullable Object[] order = new Object[conversions.size()];
    readers.get().read(json, 0, json.length, order);
    for (int i : ofOrder) {
      order[i] = conversions.get(i).applyNullable(order[i]);
    }
    return order;
  }

  private List<Line> linesOf(Line order) {
    List<Line> lines = new ArrayList<>();
    for (@Nullable Object[] item : Items.rowsIn(order.values[items])) {
      for (int i : ofOrder) {
        item[i] = order.values[i];
      }
      for (int i : ofItem) {
        item[i] = conversions.get(i).applyNullable(item[i]);
      }
      item[items] = lines.size();
      lines.add(new Line(item, order.store));
    }
    return lines.isEmpty() ? List.of(order) : lines;
  }

  /** The revenue in cents comes first, for the benchmark's check. */
  private byte[] encode(Line line, @Nullable String product) {
    long units = line.values[quantity] instanceof Integer count ? count : 0;
    long cents =
        line.values[price] instanceof BigDecimal each ? each.movePointRight(2).longValue() : 0;
    long cost =
        product == null
            ? 0
            : new BigDecimal(product.substring(product.lastIndexOf(',') + 1))
                .movePointRight(2)
                .longValue();
    @Nullable Object[] values = Arrays.copyOf(line.values, line.values.length + 2);
    values[values.length - 2] = product;
    values[values.length - 1] = units * (cents - cost);
    return StreamsJsonJob.encode(values, line.store, units * cents);
  }
}
