package kiosko.tests.process;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Future;
import kiosko.core.kafka.Offsets;
import kiosko.core.kafka.TopicAdmin;
import kiosko.core.time.Background;
import kiosko.core.time.Time;
import kiosko.simulator.broker.EmbeddedBroker;
import kiosko.simulator.proxy.Hold;
import kiosko.simulator.proxy.JobTraffic;
import kiosko.simulator.proxy.KafkaProxy;
import kiosko.simulator.proxy.Request;
import kiosko.tests.fixture.Project;
import kiosko.tests.fixture.Waiting;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class KafkaProxyTest {
  private static KafkaProxy proxy;
  private static EmbeddedBroker broker;
  private static TopicAdmin admin;
  private static JobTraffic traffic;

  @BeforeAll
  static void start() throws IOException {
    proxy = new KafkaProxy(Time.SYSTEM);
    broker = EmbeddedBroker.startBehind(proxy.port(), Project.scratch("proxy"), Map.of());
    admin = new TopicAdmin(broker.connection());
    traffic = new JobTraffic(admin.ensure("in", 1, Map.of()), Time.SYSTEM);
    traffic.writesTo(admin.ensure("out", 1, Map.of()));
    proxy.start(broker.portBehindProxy(), traffic);
  }

  @AfterAll
  static void stop() {
    proxy.close();
    admin.close();
    broker.close();
  }

  @ParameterizedTest
  @CsvSource({"false, 2", "true, 1"})
  void aLostReplyMakesOnlyAProducerWithoutIdempotenceWriteTwice(boolean idempotent, long written) {
    long before = admin.endOffsets("out").at(0);
    try (KafkaProducer<String, String> producer =
            new KafkaProducer<>(
                proxy.connection().config(Map.of("enable.idempotence", idempotent), Map.of()),
                new StringSerializer(),
                new StringSerializer());
        Hold reply = proxy.holdReplies(request -> request.kind() == Request.Kind.WRITE)) {
      Future<?> sent = producer.send(new ProducerRecord<>("out", "order"));
      Waiting.until(reply::isHolding);
      assertThat(sent).isNotDone();

      reply.drop();

      assertThat(sent).succeedsWithin(Duration.ofMinutes(1));
    }
    assertThat(admin.endOffsets("out").at(0) - before).isEqualTo(written);
  }

  @Test
  void aHoldLetsALaterCopyThrough() {
    try (Hold write = proxy.holdRequests(request -> request.kind() == Request.Kind.WRITE)) {
      assertThat(proxy.nextCopy()).isPositive();
      try (KafkaProducer<String, String> second =
          new KafkaProducer<>(
              proxy.connection().config(Map.of(), Map.of()),
              new StringSerializer(),
              new StringSerializer())) {
        assertThat(second.send(new ProducerRecord<>("out", "order")))
            .succeedsWithin(Duration.ofMinutes(1));
      }
      assertThat(write.isHolding()).isFalse();
    }
  }

  @Test
  void aCommitThatIsHeldReachesKafkaOnlyOnceItIsLetThrough() {
    try (TopicAdmin job = new TopicAdmin(proxy.connection())) {
      Hold commit = proxy.holdRequests(Request::isCommit);
      Background<?> committing =
          Background.run("job", () -> job.commitGroup("group", "in", Offsets.of(Map.of(0, 7L))));
      Waiting.until(commit::isHolding);
      assertThat(traffic.committed()).isEmpty();

      commit.close();

      committing.rethrow();
      assertThat(traffic.committed()).contains(Offsets.of(Map.of(0, 7L)));
    }
  }
}
