package kiosko.debezium;

import io.debezium.engine.ChangeEvent;
import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.format.Json;
import java.io.IOException;
import java.io.StringReader;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.serialization.StringSerializer;

/** Runs a connector, and sends its change events to Kafka as Kafka Connect would: at least once. */
public final class ConnectorMain {
  private ConnectorMain() {}

  /** Takes Kafka's address, the topic, and then the engine's settings as {@code key=value}. */
  public static void main(String[] arguments) throws IOException {
    Properties settings = new Properties();
    settings.load(
        new StringReader(String.join("\n", List.of(arguments).subList(2, arguments.length))));
    try (KafkaProducer<String, String> producer =
            new KafkaProducer<>(
                Map.of("bootstrap.servers", arguments[0]),
                new StringSerializer(),
                new StringSerializer());
        DebeziumEngine<ChangeEvent<String, String>> engine =
            DebeziumEngine.create(Json.class)
                .using(settings)
                .using(
                    (succeeded, message, failure) -> {
                      System.err.println(message);
                      Runtime.getRuntime().halt(1);
                    })
                .notifying(
                    (events, committer) -> {
                      List<Future<RecordMetadata>> sent =
                          events.stream()
                              .map(
                                  event ->
                                      producer.send(
                                          new ProducerRecord<>(
                                              arguments[1], event.key(), event.value())))
                              .toList();
                      try {
                        for (Future<RecordMetadata> each : sent) {
                          each.get();
                        }
                      } catch (ExecutionException e) {
                        throw new IllegalStateException(e);
                      }
                      for (ChangeEvent<String, String> event : events) {
                        committer.markProcessed(event);
                      }
                      committer.markBatchFinished();
                    })
                .build()) {
      engine.run();
    }
  }
}
