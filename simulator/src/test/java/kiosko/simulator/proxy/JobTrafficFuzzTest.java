package kiosko.simulator.proxy;

import static org.assertj.core.api.Assertions.assertThat;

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
import org.apache.kafka.common.message.EndTxnResponseData;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.InitProducerIdRequestData;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestPartition;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestTopic;
import org.apache.kafka.common.message.OffsetCommitResponseData;
import org.apache.kafka.common.message.OffsetCommitResponseData.OffsetCommitResponsePartition;
import org.apache.kafka.common.message.OffsetCommitResponseData.OffsetCommitResponseTopic;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.TxnOffsetCommitRequestData;
import org.apache.kafka.common.message.TxnOffsetCommitRequestData.TxnOffsetCommitRequestPartition;
import org.apache.kafka.common.message.TxnOffsetCommitRequestData.TxnOffsetCommitRequestTopic;
import org.apache.kafka.common.message.TxnOffsetCommitResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.RequestHeader;
import org.apache.kafka.common.requests.RequestUtils;
import org.apache.kafka.common.requests.ResponseHeader;
import org.apache.kafka.common.utils.Utils;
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
    List<byte[]> frames =
        Stream.<ApiMessage>of(
                write,
                commit(7),
                new FetchRequestData(),
                new JoinGroupRequestData().setGroupId("group"),
                new ConsumerGroupHeartbeatRequestData().setGroupId("group"),
                new InitProducerIdRequestData().setTransactionalId("job"),
                commitInTransaction(),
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
              assertThat(traffic.parse(frame, 0).request()).isNotNull();
            });
  }

  @Test
  void aPartitionWithNoPositionHasNoCommittedOffset() {
    JobTraffic traffic = new JobTraffic(TOPIC, Time.SYSTEM);
    assertThat(exchange(traffic, commit(7, -1), commitReply(Errors.NONE))).isTrue();

    assertThat(traffic.committed()).contains(Offsets.of(Map.of(0, 7L)));
    assertThat(traffic.parse(frame(commit(7, 3), (short) 8), 0).request().advance())
        .containsExactly(new OffsetRange(1, 0, 3));
  }

  @Test
  void aRefusedCommitCommitsNothing() {
    JobTraffic traffic = new JobTraffic(TOPIC, Time.SYSTEM);
    assertThat(exchange(traffic, commit(7), commitReply(Errors.UNKNOWN_MEMBER_ID))).isFalse();
    assertThat(traffic.committed()).isEmpty();
    assertThat(traffic.hasCommitted(0)).isFalse();
  }

  @Test
  void aTransactionsOffsetsCountOnceARetryOfItsCommitIsAccepted() {
    JobTraffic traffic = new JobTraffic(TOPIC, Time.SYSTEM);
    EndTxnRequestData end = new EndTxnRequestData().setTransactionalId("job").setCommitted(true);
    exchange(traffic, commitInTransaction(), new TxnOffsetCommitResponseData());

    exchange(traffic, end, new EndTxnResponseData().setErrorCode(Errors.NOT_COORDINATOR.code()));
    assertThat(traffic.committed()).isEmpty();
    exchange(traffic, end, new EndTxnResponseData());
    assertThat(traffic.committed()).contains(Offsets.of(Map.of(0, 7L)));
  }

  private static boolean exchange(JobTraffic traffic, ApiMessage request, ApiMessage reply) {
    short version = 3;
    JobTraffic.Parsed parsed = traffic.parse(frame(request, version), 0);
    ResponseHeader header = parsed.header().toResponseHeader();
    return traffic.replied(
        parsed,
        Utils.toArray(
            RequestUtils.serialize(header.data(), header.headerVersion(), reply, version)));
  }

  private static OffsetCommitResponseData commitReply(Errors error) {
    return new OffsetCommitResponseData()
        .setTopics(
            List.of(
                new OffsetCommitResponseTopic()
                    .setName("orders")
                    .setPartitions(
                        List.of(new OffsetCommitResponsePartition().setErrorCode(error.code())))));
  }

  private static TxnOffsetCommitRequestData commitInTransaction() {
    return new TxnOffsetCommitRequestData()
        .setTransactionalId("job")
        .setTopics(
            List.of(
                new TxnOffsetCommitRequestTopic()
                    .setName("orders")
                    .setPartitions(
                        List.of(new TxnOffsetCommitRequestPartition().setCommittedOffset(7)))));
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
    return Utils.toArray(
        RequestUtils.serialize(header.data(), header.headerVersion(), request, version));
  }
}
