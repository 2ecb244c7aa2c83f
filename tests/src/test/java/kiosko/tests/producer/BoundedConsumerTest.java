package kiosko.tests.producer;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import kiosko.core.kafka.RangeReader;
import kiosko.tests.fixture.TestKafka;
import kiosko.tests.fixture.Waiting;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

class BoundedConsumerTest {
  @Test
  void aPollOfWellCompressedRecordsIsSmallAndNoneIsLost() {
    String topic = TestKafka.admin().ensure(TestKafka.newTopicName(), 2, Map.of()).name();
    try (KafkaProducer<byte[], byte[]> producer =
        TestKafka.producer(
            Map.of(
                "compression.type",
                "zstd",
                "batch.size",
                8 << 20,
                "max.request.size",
                9 << 20,
                "linger.ms",
                100))) {
      assertThat(
              IntStream.range(0, 60)
                  .mapToObj(
                      i ->
                          producer.send(
                              new ProducerRecord<>(topic, i % 2, null, new byte[1 << 20])))
                  .toList())
          .allSatisfy(sent -> assertThat(sent).succeedsWithin(Duration.ofMinutes(1)));
    }
    List<Long> offsets = new ArrayList<>();

    try (KafkaConsumer<byte[], byte[]> consumer =
        RangeReader.newConsumer(TestKafka.connection(), IsolationLevel.READ_COMMITTED)) {
      consumer.assign(List.of(new TopicPartition(topic, 0), new TopicPartition(topic, 1)));
      consumer.seekToBeginning(consumer.assignment());
      Waiting.until(
          () -> {
            ConsumerRecords<byte[], byte[]> polled = consumer.poll(Duration.ofSeconds(1));
            assertThat(polled.count()).isLessThanOrEqualTo(9);
            polled.forEach(record -> offsets.add(2 * record.offset() + record.partition()));
            return offsets.size() >= 60;
          });
    }

    assertThat(offsets)
        .containsExactlyInAnyOrderElementsOf(LongStream.range(0, 60).boxed().toList());
  }
}
