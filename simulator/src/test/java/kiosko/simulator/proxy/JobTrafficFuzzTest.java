package kiosko.simulator.proxy;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import kiosko.core.kafka.OffsetRange;
import kiosko.core.kafka.Offsets;
import kiosko.core.kafka.TopicState;
import kiosko.core.time.Time;
import kiosko.tests.fixture.Fuzz;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData;
import org.apache.kafka.common.message.EndTxnRequestData;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.InitProducerIdRequestData;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestPartition;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestTopic;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.TxnOffsetCommitRequestData;
import org.apache.kafka.common.message.TxnOffsetCommitRequestData.TxnOffsetCommitRequestPartition;
import org.apache.kafka.common.message.TxnOffsetCommitRequestData.TxnOffsetCommitRequestTopic;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.requests.RequestHeader;
import org.apache.kafka.common.requests.RequestUtils;
import org.junit.jupiter.api.Test;

class JobTrafficFuzzTest {
  private static final TopicState TOPIC =
      new TopicState("orders", new Uuid(1, 2).toString(), Offsets.NONE, Offsets.NONE, Offsets.NONE);

  @Test
  void aDamagedFrameIsReadOrRefused() {
    ProduceRequestData write = new ProduceRequestData();
    write
        .topicData()
        .add(
            new ProduceRequestData.TopicProduceData()
                .setName("orders")
                .setPartitionData(List.of(new ProduceRequestData.PartitionProduceData())));
    TxnOffsetCommitRequestTopic inTransaction =
        new TxnOffsetCommitRequestTopic()
            .setName("orders")
            .setPartitions(List.of(new TxnOffsetCommitRequestPartition().setCommittedOffset(7)));
    List<byte[]> frames =
        Stream.<ApiMessage>of(
                write,
                commit(7),
                new FetchRequestData(),
                new JoinGroupRequestData().setGroupId("group"),
                new ConsumerGroupHeartbeatRequestData().setGroupId("group"),
                new InitProducerIdRequestData().setTransactionalId("job"),
                new TxnOffsetCommitRequestData()
                    .setTransactionalId("job")
                    .setTopics(List.of(inTransaction)),
                new EndTxnRequestData().setTransactionalId("job").setCommitted(true))
            .flatMap(
                request ->
                    Stream.of(
                        frame(request, request.lowestSupportedVersion()),
                        frame(request, request.highestSupportedVersion())))
            .toList();

    new Fuzz(1, 10_000, InvalidRequestException.class)
        .bytes(
            frames,
            frame -> {
              JobTraffic traffic = new JobTraffic(TOPIC, Time.SYSTEM);
              traffic.writesTo(TOPIC);
              traffic.parse(frame, 0).whenDone().run();
            });
  }

  @Test
  void aPartitionWithNoPositionHasNoCommittedOffset() {
    JobTraffic traffic = new JobTraffic(TOPIC, Time.SYSTEM);
    traffic.parse(frame(commit(7, -1), (short) 8), 0).whenDone().run();

    assertThat(traffic.committed()).contains(Offsets.of(Map.of(0, 7L)));
    assertThat(traffic.parse(frame(commit(7, 3), (short) 8), 0).request().advance())
        .containsExactly(new OffsetRange(1, 0, 3));
  }

  private static OffsetCommitRequestData commit(long... offsets) {
    OffsetCommitRequestTopic topic = new OffsetCommitRequestTopic().setName("orders");
    for (int i = 0; i < offsets.length; i++) {
      topic
          .partitions()
          .add(
              new OffsetCommitRequestPartition()
                  .setPartitionIndex(i)
                  .setCommittedOffset(offsets[i]));
    }
    return new OffsetCommitRequestData().setTopics(List.of(topic));
  }

  private static byte[] frame(ApiMessage request, short version) {
    RequestHeader header = new RequestHeader(ApiKeys.forId(request.apiKey()), version, "job", 1);
    ByteBuffer bytes =
        RequestUtils.serialize(header.data(), header.headerVersion(), request, version);
    byte[] frame = new byte[bytes.remaining()];
    bytes.get(frame);
    return frame;
  }
}
