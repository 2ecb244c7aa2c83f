package kiosko.audit.foreign;

import static java.nio.charset.StandardCharsets.UTF_8;
import static kiosko.schemas.text.Text.counted;
import static kiosko.schemas.text.Text.format;

import com.google.common.base.Stopwatch;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import kiosko.audit.finding.Finding;
import kiosko.audit.recompute.Decoder;
import kiosko.audit.recompute.Lookup;
import kiosko.audit.recompute.Rules;
import kiosko.schemas.failure.Causes;
import kiosko.schemas.failure.RunFailedException;
import kiosko.schemas.kafka.Cluster;
import kiosko.schemas.kafka.Offsets;
import kiosko.schemas.kafka.RangeReader;
import kiosko.schemas.kafka.TopicState;
import kiosko.schemas.value.BadValueException;
import kiosko.tables.ledger.Counts;
import kiosko.tables.ledger.Reason;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.IsolationLevel;
import org.jspecify.annotations.Nullable;

/** How often each id is in the input, and in one moment of the output. */
final class IdCount implements JobOutput.Sink {
  private static final Duration TIME_TO_COMMIT = Duration.ofSeconds(5);

  /** Takes a record of the input that is an order, with its id and that id's slot in the table. */
  interface OrderVisitor {
    void visit(ConsumerRecord<byte[], byte[]> record, List<String> id, int slot);
  }

  final Expectation expected;
  final JobOutput.Pinned output;
  final TopicState input;
  final IdTable table;

  /** Some rows of the output that match nothing in the input. */
  final List<Finding> strangers = new ArrayList<>();

  long records;
  long knownRows;
  long unknownRows;
  long unreadableRows;

  /** Copies in the output that only aborted records of the input account for. */
  long ofAbortedRecords;

  private final Cluster cluster;
  private final Rules rules;
  private final Ids ids;
  private final Decoder decoder;
  private final int joinedWidth;
  private final Map<Reason, Long> dirt = new EnumMap<>(Reason.class);

  IdCount(Cluster cluster, String topic, Expectation expected, Rules rules, JobOutput job) {
    this.cluster = cluster;
    this.rules = rules;
    this.ids = new Ids(rules.snapshot().pipeline());
    this.decoder = rules.newDecoder();
    this.joinedWidth = rules.snapshot().loaded().joinedColumns().size();
    this.expected = expected;
    // In this order, so that the input holds all that the output was made from.
    this.output = job.pin();
    this.input = onceCommitted(cluster, topic);
    this.table = new IdTable(input.earliest().distanceTo(input.stable()));
    read(IsolationLevel.READ_COMMITTED, this::countSent);
    try {
      output.rows().read(this);
    } catch (IOException e) {
      throw new RunFailedException(e, "Cannot read the job's output: %s.", Causes.reason(e));
    }
    allowForAbortedRecords();
  }

  @Override
  public void row(@Nullable Object[] stored) {
    try {
      List<String> id = ids.ofOutput(stored);
      int slot = table.find(id);
      if (slot != IdTable.UNKNOWN) {
        knownRows++;
        table.addWritten(slot);
      } else if (unknownRows++ < Examples.MOST) {
        strangers.add(
            Finding.inOutput(
                String.join("|", id),
                "is in the output, but no committed record of the input has that id"));
      }
    } catch (BadValueException e) {
      unreadable(e.detail());
    }
  }

  @Override
  public void unreadable(String problem) {
    if (unreadableRows++ == 0) {
      strangers.add(
          0, Finding.inOutput(null, "a row of the output has no id that can be read: " + problem));
    }
  }

  Counts counts() {
    return Counts.of(table.sum(table::delivered), reason -> dirt.getOrDefault(reason, 0L));
  }

  boolean isComplete() {
    return table.sum(table::absent) == 0;
  }

  /** Rows, and not one id of the input among them, mean that they are being misread. */
  Optional<String> misreading() {
    return knownRows > 0 || strangers.isEmpty()
        ? Optional.empty()
        : Optional.of(
            format(
                "None of the output's %s has an id of the input. Check --job-id-field, --job-output-format and --job-output-schema.",
                counted(unknownRows + unreadableRows, "row")));
  }

  /** Reads the input again. Ids that no committed record has are left out. */
  void forEachOrder(IsolationLevel isolation, OrderVisitor visitor) {
    read(
        isolation,
        record -> {
          @Nullable Object[] order = decoder.decode(record.value());
          List<String> id = order == null ? List.of() : ids.ofOrder(order);
          int slot = table.find(id);
          if (slot != IdTable.UNKNOWN) {
            visitor.visit(record, id, slot);
          }
        });
  }

  /** A job that reads uncommitted records may be a moment ahead of their commit. */
  private static TopicState onceCommitted(Cluster cluster, String topic) {
    TopicState state = cluster.require(topic);
    Offsets end = state.end();
    for (Stopwatch waited = Stopwatch.createStarted();
        !state.stable().reaches(end) && waited.elapsed().compareTo(TIME_TO_COMMIT) < 0;
        state = cluster.require(topic)) {
      LockSupport.parkNanos(Duration.ofMillis(50).toNanos());
    }
    return state;
  }

  private void countSent(ConsumerRecord<byte[], byte[]> record) {
    boolean isDue = record.offset() < expected.until().at(record.partition());
    @Nullable Object[] order = decoder.decode(record.value());
    Reason reason = null;
    if (order == null) {
      // A more lenient job may read it, and would most likely find its key as its id.
      if (record.key() != null) {
        table.addSent(List.of(new String(record.key(), UTF_8)));
      }
      reason = Reason.MALFORMED;
    } else {
      int slot = table.addSent(ids.ofOrder(order));
      if (!Lookup.joinAll(rules.lookups(), Arrays.copyOf(order, joinedWidth))) {
        reason = Reason.UNMATCHED;
      } else if (isDue && !table.require(slot)) {
        reason = Reason.DUPLICATE;
      }
    }
    if (isDue) {
      records++;
      Optional.ofNullable(reason).ifPresent(kind -> dirt.merge(kind, 1L, Long::sum));
    }
  }

  /** A producer that loses a transaction sends its orders again, and a job may have read both. */
  private void allowForAbortedRecords() {
    long doubled = table.sum(table::doubled);
    if (doubled > 0) {
      int[] copies = new int[table.slots()];
      forEachOrder(
          IsolationLevel.READ_UNCOMMITTED,
          (record, id, slot) -> table.sentAtLeast(slot, ++copies[slot]));
      ofAbortedRecords = doubled - table.sum(table::doubled);
    }
  }

  private void read(IsolationLevel isolation, Consumer<ConsumerRecord<byte[], byte[]>> action) {
    try (RangeReader reader = new RangeReader(cluster.connection(), input.name(), isolation)) {
      input.earliest().rangesTo(input.stable()).forEach(range -> reader.read(range, action));
    }
  }
}
