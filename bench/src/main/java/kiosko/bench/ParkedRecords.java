package kiosko.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Base64;
import java.util.List;
import java.util.SplittableRandom;
import kiosko.core.Limits;
import kiosko.schemas.outcome.Counts;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;

/**
 * Records that wait in {@code rejected} for a store, on a machine of 2 GB: many, large, and the
 * largest.
 */
record ParkedRecords(Workbench bench, Scoreboard board) {
  private static final String PIPELINE =
      """
      format: json
      fields: {order_id: long, store_id: string, total: decimal}
      id: order_id
      dimensions:
        - path: stores.csv
          join: {store_id: store_id}
      report: {revenue: total}
      """;

  void run() throws IOException, InterruptedException {
    release("20,000 of 100 KB", 20_000, 100_000);
    release("5,000,000 small", 5_000_000, 100);
    release("200 of 8 MB", 200, Limits.MAX_RECORD_BYTES);
  }

  private void release(String name, int records, int bytes)
      throws IOException, InterruptedException {
    String topic = "parked-" + bytes;
    Path pipeline = Files.writeString(bench.folder.resolve("parked.yaml"), PIPELINE);
    Path stores = Files.writeString(bench.folder.resolve("stores.csv"), "store_id,city\nS1,Lima\n");
    List<String> enrich =
        Workbench.kioskoOn(2, "enrich", "--once", "--topic", topic, "--pipeline", pipeline);
    fill(topic, records, bytes);

    board.measure("park " + name, enrich);
    Scoreboard.require(
        name,
        bench.lastCommit(topic).orElseThrow().state().counts(),
        new Counts(0, 0, records, 0, 0));
    Files.writeString(stores, "S2,Quito\n", StandardOpenOption.APPEND);
    board.measure("release " + name, enrich);
    Scoreboard.require(
        name,
        bench.lastCommit(topic).orElseThrow().state().counts(),
        new Counts(records, 0, 0, 0, 0));
    board.measure("verify " + name, Workbench.kioskoOn(2, "verify", "--topic", topic));
    bench.delete(topic);
  }

  /** The first half compress very well, so that a fetch holds many. The others do not. */
  @SuppressWarnings("FutureReturnValueIgnored") // A lost record shows in the count.
  private void fill(String topic, int records, int bytes) {
    SplittableRandom random = new SplittableRandom(1);
    try (KafkaProducer<String, byte[]> producer = Topics.producerFor(bench, topic)) {
      for (int number = 0; number < records; number++) {
        String start = "{\"order_id\":" + number + ",\"store_id\":\"S2\",\"total\":9.5,\"note\":\"";
        byte[] noise = new byte[bytes];
        if (number >= records / 2) {
          random.nextBytes(noise);
        }
        String note =
            Base64.getEncoder().encodeToString(noise).substring(0, bytes - start.length() - 2);
        producer.send(
            new ProducerRecord<>(
                topic, Integer.toString(number), (start + note + "\"}").getBytes(UTF_8)));
      }
    }
  }
}
