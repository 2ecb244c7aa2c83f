package kiosko.tests.producer;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.Map;
import java.util.SplittableRandom;
import kiosko.core.Limits;
import kiosko.core.kafka.TopicAdmin;
import kiosko.simulator.broker.EmbeddedBroker;
import kiosko.tests.fixture.Cli;
import kiosko.tests.fixture.Project;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.server.policy.CreateTopicPolicy;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** {@code produce} on a broker with Kafka's default size limit and a hosted service's policy. */
@Tag("slow")
class TopicSettingsTest {
  @AutoClose
  private static final EmbeddedBroker BROKER =
      EmbeddedBroker.start(
          Project.scratch("policy"),
          0,
          Map.of(
              "message.max.bytes",
              "1048588",
              "create.topic.policy.class.name",
              Policy.class.getName()));

  /** The start of a topic's name chooses the rules. Those of "cloud" are Confluent Cloud's. */
  public static final class Policy implements CreateTopicPolicy {
    @Override
    public void validate(RequestMetadata request) {
      request
          .configs()
          .forEach(
              (key, value) -> {
                if (refuses(request.topic().split("-", -1)[0], key, value)) {
                  throw new PolicyViolationException(key + " may not be " + value);
                }
              });
    }

    private static boolean refuses(String rules, String key, String value) {
      return switch (rules) {
        case "cloud" ->
            (key.equals("segment.bytes") && Long.parseLong(value) < 52_428_800)
                || (key.equals("max.message.bytes") && Long.parseLong(value) > 8_388_608);
        case "nosizes" -> key.endsWith(".bytes");
        case "nothing" -> true;
        default -> false;
      };
    }

    @Override
    public void configure(Map<String, ?> config) {}

    @Override
    public void close() {}
  }

  @Test
  void aNewTopicAcceptsTheLargestRecord() {
    replay("open", Limits.MAX_RECORD_BYTES - 100).expect(0);

    try (TopicAdmin admin = new TopicAdmin(BROKER.connection())) {
      assertThat(admin.endOffsets("open").byPartition().values()).anyMatch(end -> end > 0);
    }
  }

  @Test
  void aNewTopicGetsTheLargestSizesThatConfluentCloudAllows() {
    assertThat(replay("cloud", 8_000_000).expect(0).err())
        .contains("max.message.bytes may not be", "8388608")
        .doesNotContain("segment.bytes");
  }

  @Test
  void aClusterThatRefusesSizeSettingsKeepsItsDefaultsAndALargerRecordFailsWithTheFix() {
    assertThat(replay("nosizes-small", 100).expect(0).err())
        .contains("max.message.bytes may not be", "segment.bytes may not be");
    assertThat(replay("nosizes-large", 2_000_000).expect(1).err())
        .contains("Raise max.message.bytes");
  }

  @Test
  void whenAClusterRefusesCompactionTheErrorNamesTheTopicToCreate() {
    assertThat(replay("nothing", 100).expect(2).err())
        .contains("nothing-kiosko-position", "cleanup.policy=compact");
  }

  /** Sends one order whose note has so many characters, and does not compress. */
  private static Cli.Result replay(String topic, int characters) {
    Path folder = Project.scratch("replay");
    StringBuilder note = new StringBuilder();
    new SplittableRandom(1).ints(characters, 'a', 'z').forEach(note::appendCodePoint);
    return Cli.call(
        "produce",
        "--bootstrap-server",
        BROKER.connection(),
        "--pipeline",
        Project.write(
            folder.resolve("pipeline.yaml"),
            "topic: " + topic + "\nformat: json\nfields: {id: string, note: string}\nid: [id]\n"),
        "--from",
        Project.write(
            folder.resolve("orders.jsonl"), "{\"id\":\"a\",\"note\":\"" + note + "\"}\n"));
  }
}
