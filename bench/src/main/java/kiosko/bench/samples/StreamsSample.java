package kiosko.bench.samples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static kiosko.bench.samples.Clients.variable;

import com.google.common.primitives.Bytes;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Produced;

/**
 * Kafka Streams with its defaults, but for the guarantee. It adds the city to the end of each Avro
 * record.
 */
final class StreamsSample {
  private StreamsSample() {}

  static void run(String guarantee) {
    StreamsBuilder builder = new StreamsBuilder();
    builder.stream(variable("TOPIC"), Consumed.with(Serdes.ByteArray(), Serdes.ByteArray()))
        .mapValues(StreamsSample::withCity)
        .to(variable("OUTPUT"), Produced.with(Serdes.ByteArray(), Serdes.ByteArray()));
    Properties settings = new Properties();
    settings.putAll(
        Map.of(
            "application.id",
            "enricher",
            "bootstrap.servers",
            variable("BOOTSTRAP_SERVERS"),
            "state.dir",
            variable("STATE_DIR"),
            "processing.guarantee",
            guarantee,
            "isolation.level",
            "read_committed"));
    new KafkaStreams(builder.build(), settings).start();
  }

  private static byte[] withCity(byte[] order) {
    byte[] city = EnrichedOrder.of(order).city().getBytes(UTF_8);
    return Bytes.concat(order, new byte[] {(byte) (2 * city.length)}, city);
  }
}
