package kiosko.core.kafka;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import kiosko.core.failure.KioskoException;
import org.apache.kafka.clients.admin.DescribeProducersResult;
import org.apache.kafka.clients.admin.ListTransactionsOptions;
import org.apache.kafka.clients.admin.ProducerState;
import org.apache.kafka.clients.admin.TransactionListing;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;

/**
 * Asks whose transactions hold some offsets back. An older broker cannot say, and a client's ACLs
 * may hide the transactional id; the transaction is then reported without those details.
 */
record TransactionLookup(AdminSession session) {

  /** Each range starts at its partition's last stable offset. */
  List<OpenTransaction> find(String topic, List<OffsetRange> heldBack) {
    List<TopicPartition> partitions =
        heldBack.stream().map(range -> new TopicPartition(topic, range.partition())).toList();
    DescribeProducersResult producers = session.client().describeProducers(partitions);
    Map<OffsetRange, ProducerState> owners = new HashMap<>();
    Map<Optional<Long>, List<OffsetRange>> byProducer = new LinkedHashMap<>();
    for (OffsetRange range : heldBack) {
      answer(producers.partitionResult(new TopicPartition(topic, range.partition()))).stream()
          .flatMap(partition -> partition.activeProducers().stream())
          .filter(
              state -> state.currentTransactionStartOffset().orElse(Long.MAX_VALUE) <= range.from())
          .findFirst()
          .ifPresent(state -> owners.put(range, state));
      Optional<Long> producer =
          Optional.ofNullable(owners.get(range)).map(ProducerState::producerId);
      byProducer.computeIfAbsent(producer, unused -> new ArrayList<>()).add(range);
    }
    return byProducer.entrySet().stream()
        .map(each -> describe(each.getKey(), each.getValue(), owners))
        .toList();
  }

  private OpenTransaction describe(
      Optional<Long> producer, List<OffsetRange> ranges, Map<OffsetRange, ProducerState> owners) {
    Optional<String> id = producer.flatMap(this::transactionalId);
    Long started = id.flatMap(this::startedMillis).orElse(null);
    Stream<ProducerState> states = ranges.stream().map(owners::get).filter(Objects::nonNull);
    long sequences = states.mapToLong(ProducerState::lastSequence).sum();
    return new OpenTransaction(producer.orElse(null), id.orElse(null), started, sequences, ranges);
  }

  private Optional<String> transactionalId(long producer) {
    ListTransactionsOptions filter =
        new ListTransactionsOptions().filterProducerIds(List.of(producer));
    return answer(session.client().listTransactions(filter).all())
        .flatMap(found -> found.stream().map(TransactionListing::transactionalId).findFirst());
  }

  private Optional<Long> startedMillis(String id) {
    return answer(session.client().describeTransactions(List.of(id)).description(id))
        .flatMap(found -> found.transactionStartTimeMs().stream().boxed().findFirst());
  }

  private <T> Optional<T> answer(KafkaFuture<T> reply) {
    try {
      return Optional.of(session.await(reply));
    } catch (KioskoException unsupportedOrDenied) {
      return Optional.empty();
    }
  }
}
