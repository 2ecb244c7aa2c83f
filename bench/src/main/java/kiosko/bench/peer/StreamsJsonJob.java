package kiosko.bench.peer;

import static java.util.Objects.requireNonNull;

import com.google.common.primitives.Longs;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.pipeline.PipelineFile;
import kiosko.schemas.value.Conversion;
import kiosko.schemas.wire.JsonReader;
import org.apache.avro.io.BinaryEncoder;
import org.apache.avro.io.EncoderFactory;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Produced;
import org.jspecify.annotations.Nullable;

/**
 * The web shop's job in Kafka Streams. It reads the same fields with Kiosko's own JSON reader and
 * conversions, and writes them as Avro.
 */
public final class StreamsJsonJob {
  private StreamsJsonJob() {}

  /** Takes the pipeline file, the output topic, the orders to stop after, and a state folder. */
  public static void main(String[] arguments) throws InterruptedException {
    Pipeline pipeline = PipelineFile.load(Path.of(arguments[0])).pipeline();

    int store = pipeline.ordinalOf("store_id");
    int customer = pipeline.ordinalOf("customer_id");
    List<Conversion> conversions = pipeline.conversions();
    ThreadLocal<JsonReader> readers =
        ThreadLocal.withInitial(() -> new JsonReader(pipeline.fields()));
    CountDownLatch remaining = new CountDownLatch(Integer.parseInt(arguments[2]));
    StreamsBuilder builder = new StreamsBuilder();
    StreamsJob.firstOfEachKey(
            builder,
            builder.stream(pipeline.topic(), Consumed.with(Serdes.ByteArray(), Serdes.ByteArray())))
        .mapValues(json -> decode(json, readers.get(), conversions))
        .join(
            StreamsJob.dimension(builder, "stores.csv"),
            (key, order) -> String.valueOf(order[store]),
            (order, row) -> encode(order, row, (Long) requireNonNull(order[customer])))
        .peek((key, value) -> remaining.countDown())
        .to(arguments[1], Produced.with(Serdes.ByteArray(), Serdes.ByteArray()));
    StreamsJob.run(builder, StreamsJob.settings(arguments[1], 2000, arguments[3]), remaining);
  }

  /** The figure that a row starts with, for the benchmark's check. */
  public static long checkedIn(byte[] enriched) {
    return Longs.fromByteArray(enriched);
  }

  private static @Nullable Object[] decode(
      byte[] json, JsonReader reader, List<Conversion> conversions) {
    @Nullable Object[] order = new Object[conversions.size()];
    reader.read(json, 0, json.length, order);
    Arrays.setAll(order, i -> conversions.get(i).applyNullable(order[i]));
    return order;
  }

  static byte[] encode(@Nullable Object[] order, String store, long checked) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream(160);
    BinaryEncoder out = EncoderFactory.get().directBinaryEncoder(bytes, null);
    try {
      out.writeFixed(Longs.toByteArray(checked));
      for (Object value : order) {
        if (value instanceof String text) {
          out.writeString(text);
        } else if (value instanceof Instant time) {
          out.writeLong(time.toEpochMilli());
        } else if (value instanceof Boolean flag) {
          out.writeBoolean(flag);
        } else if (value instanceof BigDecimal amount) {
          out.writeLong(amount.unscaledValue().longValue());
        } else if (value instanceof Number number) {
          out.writeLong(number.longValue());
        }
      }
      out.writeString(store);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }
}
