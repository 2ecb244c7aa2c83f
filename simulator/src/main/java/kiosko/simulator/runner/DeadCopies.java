package kiosko.simulator.runner;

import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.function.Supplier;
import kiosko.core.kafka.KafkaConnection;
import kiosko.simulator.proxy.JobTraffic;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.RemoveMembersFromConsumerGroupOptions;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.KafkaFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Does at once what Kafka would do only after its timeouts, when a copy of the job has died or
 * frozen.
 */
final class DeadCopies implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(DeadCopies.class);

  private final Admin admin;
  private final JobTraffic traffic;

  DeadCopies(KafkaConnection kafka, JobTraffic traffic) {
    this.admin =
        Admin.create(
            kafka.config(
                Map.of("request.timeout.ms", 5000, "default.api.timeout.ms", 5000), Map.of()));
    this.traffic = traffic;
  }

  /** A member that is alive joins again. */
  void emptyGroups() {
    for (String group : traffic.groups()) {
      await(
          () ->
              admin
                  .removeMembersFromConsumerGroup(
                      group, new RemoveMembersFromConsumerGroupOptions())
                  .all());
    }
  }

  /**
   * Only for transactions that carry offsets. A job may mean to commit any other after its restart.
   */
  void abortTransactions(Set<String> transactionalIds) {
    if (!transactionalIds.isEmpty()) {
      await(() -> admin.fenceProducers(transactionalIds).all());
    }
  }

  @Override
  public void close() {
    admin.close(Duration.ZERO);
  }

  private static void await(Supplier<KafkaFuture<Void>> request) {
    try {
      Uninterruptibles.getUninterruptibly(request.get());
    } catch (ExecutionException | KafkaException e) {
      LOG.info("Kafka's timeout will have to do it", e);
    }
  }
}
