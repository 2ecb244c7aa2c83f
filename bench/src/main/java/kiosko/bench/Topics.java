package kiosko.bench;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import kiosko.bench.peer.StreamsOrder;
import kiosko.core.time.StopSignal;
import kiosko.producer.generate.Catalog;
import kiosko.producer.generate.DataSet;
import kiosko.producer.generate.Dirt;
import kiosko.producer.generate.Order;
import kiosko.producer.generate.OrderGenerator;
import kiosko.producer.generate.Shard;
import kiosko.producer.send.GeneratedSource;
import kiosko.producer.send.RecordSource;
import kiosko.producer.send.SendObserver;
import kiosko.producer.send.SendProgress;
import kiosko.producer.send.SendSettings;
import kiosko.producer.send.TransactionalProducer;
import kiosko.schemas.wire.Framing;
import org.apache.avro.io.EncoderFactory;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** The benchmark's inputs. */
final class Topics {
  private static final int MAX_REQUEST_BYTES = 9 << 20;

  private Topics() {}

  static OrderGenerator generator() {
    return new OrderGenerator(DataSet.of(42, Catalog.KIOSKO, Dirt.NONE));
  }

  static String productId(int number) {
    return "P" + (1_000_000 + number);
  }

  static void fill(Workbench bench, String topic, long orders, Dirt dirt) {
    RecordSource source =
        new GeneratedSource(DataSet.of(42, Catalog.KIOSKO, dirt), orders, Shard.WHOLE, null);
    SendProgress unused =
        TransactionalProducer.send(
            SendSettings.unpaced(bench.broker.connection(), topic),
            source,
            SendObserver.NONE,
            new StopSignal());
  }

  /** Makes the topic, too. */
  static KafkaProducer<String, byte[]> producerFor(Workbench bench, String topic) {
    bench.admin.ensure(
        topic,
        SendSettings.DEFAULT_PARTITIONS,
        Map.of("max.message.bytes", Integer.toString(MAX_REQUEST_BYTES)));
    Map<String, Object> config =
        bench
            .broker
            .connection()
            .config(
                Map.of(
                    "compression.type",
                    "lz4",
                    "batch.size",
                    256 << 10,
                    "linger.ms",
                    100,
                    "max.request.size",
                    MAX_REQUEST_BYTES),
                Map.of());
    return new KafkaProducer<>(config, new StringSerializer(), new ByteArraySerializer());
  }

  /** The same orders, with ids that have no order and do not compress. */
  static void fillWithUuids(Workbench bench, String topic, long orders) throws IOException {
    SplittableRandom random = new SplittableRandom(1);
    fillAs(
        bench,
        topic,
        0,
        orders,
        new byte[0],
        order ->
            order.with(
                new UUID(random.nextLong(), random.nextLong()).toString(),
                order.storeId(),
                order.productId(),
                order.unitPrice()));
  }

  /** The same orders, behind a schema registry's header. */
  static void fillFramed(Workbench bench, String topic, long orders, int schemaId)
      throws IOException {
    fillAs(bench, topic, 0, orders, Framing.confluentHeader(schemaId), order -> order);
  }

  /** The same orders, an equal share of them in each of so many weeks, one week after the other. */
  static void fillOverWeeks(Workbench bench, String topic, long orders, int weeks)
      throws IOException {
    for (int week = 0; week < weeks; week++) {
      long shift = Duration.ofDays(7L * week).toMillis();
      fillAs(
          bench,
          topic,
          orders * week / weeks,
          orders * (week + 1) / weeks,
          new byte[0],
          order ->
              new Order(
                  order.orderId(),
                  order.franchiseId(),
                  order.storeId(),
                  order.productId(),
                  order.quantity(),
                  order.unitPrice(),
                  order.orderTs() + shift));
    }
  }

  static void sendRange(Workbench bench, String topic, long from, long until) throws IOException {
    fillAs(bench, topic, from, until, new byte[0], order -> order);
  }

  /** The same orders, each of the product that {@code products} gives next. */
  static void sendRange(
      Workbench bench, String topic, long from, long until, Supplier<String> products)
      throws IOException {
    fillAs(
        bench,
        topic,
        from,
        until,
        new byte[0],
        order -> order.with(order.orderId(), order.storeId(), products.get(), order.unitPrice()));
  }

  @SuppressWarnings("FutureReturnValueIgnored") // A lost record shows in the totals.
  private static void fillAs(
      Workbench bench,
      String topic,
      long from,
      long until,
      byte[] header,
      UnaryOperator<Order> change)
      throws IOException {
    OrderGenerator generator = generator();
    try (KafkaProducer<String, byte[]> producer = producerFor(bench, topic)) {
      for (long number = from; number < until; number++) {
        Order order = change.apply(generator.order(number));
        String id = order.orderId();
        ByteArrayOutputStream bytes = new ByteArrayOutputStream(96);
        bytes.write(header);
        new StreamsOrder(
                id,
                order.franchiseId(),
                order.storeId(),
                order.productId(),
                order.quantity(),
                order.unitPrice(),
                order.orderTs(),
                List.of())
            .writeFields(EncoderFactory.get().directBinaryEncoder(bytes, null));
        producer.send(new ProducerRecord<>(topic, id, bytes.toByteArray()));
      }
    }
  }
}
