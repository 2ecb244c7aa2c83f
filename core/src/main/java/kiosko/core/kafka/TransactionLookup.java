package kiosko.core.kafka;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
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
final class TransactionLookup {
  private final Admin admin;

  TransactionLookup(Admin admin) {
    this.admin = admin;
  }

  /** Each range starts at its partition's last stable offset. */
  List<OpenTransaction> find(String topic, List<OffsetRange> heldBack) {
    DescribeProducersResult producers =
        admin.describeProducers(
            heldBack.stream().map(range -> new TopicPartition(topic, range.partition())).toList());
    Map<OffsetRange, ProducerState> owners = new HashMap<>();
    for (OffsetRange range : heldBack) {
      answer(producers.partitionResult(new TopicPartition(topic, range.partition()))).stream()
          .flatMap(partition -> partition.activeProducers().stream())
          .filter(
              state -> state.currentTransactionStartOffset().orElse(Long.MAX_VALUE) <= range.from())
          .findFirst()
          .ifPresent(state -> owners.put(range, state));
    }
    return heldBack.stream()
        .collect(
            groupingBy(
                range -> Optional.ofNullable(owners.get(range)).map(ProducerState::producerId),
                LinkedHashMap::new,
                toList()))
        .entrySet()
        .stream()
        .map(each -> describe(each.getKey(), each.getValue(), owners))
        .toList();
  }

  private OpenTransaction describe(
      Optional<Long> producer, List<OffsetRange> ranges, Map<OffsetRange, ProducerState> owners) {
    Optional<String> id = producer.flatMap(this::transactionalId);
    return new OpenTransaction(
        producer.orElse(null),
        id.orElse(null),
        id.flatMap(this::startedMillis).orElse(null),
        owners.entrySet().stream()
            .filter(owner -> ranges.contains(owner.getKey()))
            .mapToLong(owner -> owner.getValue().lastSequence())
            .sum(),
        ranges);
  }

  private Optional<String> transactionalId(long producer) {
    ListTransactionsOptions filter =
        new ListTransactionsOptions().filterProducerIds(List.of(producer));
    return answer(admin.listTransactions(filter).all())
        .flatMap(found -> found.stream().map(TransactionListing::transactionalId).findFirst());
  }

  private Optional<Long> startedMillis(String id) {
    return answer(admin.describeTransactions(List.of(id)).description(id))
        .flatMap(found -> found.transactionStartTimeMs().stream().boxed().findFirst());
  }

  private static <T> Optional<T> answer(KafkaFuture<T> future) {
    try {
      return Optional.of(future.get());
    } catch (ExecutionException notTold) {
      return Optional.empty();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return Optional.empty();
    }
  }
}
