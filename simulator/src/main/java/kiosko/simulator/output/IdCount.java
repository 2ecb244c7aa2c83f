package kiosko.simulator.output;

import static java.nio.charset.StandardCharsets.UTF_8;
import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.format;

import com.google.common.base.Stopwatch;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import kiosko.core.failure.Causes;
import kiosko.core.failure.RunFailedException;
import kiosko.core.kafka.Offsets;
import kiosko.core.kafka.RangeReader;
import kiosko.core.kafka.TopicAdmin;
import kiosko.core.kafka.TopicState;
import kiosko.schemas.outcome.Counts;
import kiosko.schemas.outcome.Reason;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.value.BadValueException;
import kiosko.simulator.reference.ReferenceDecoder;
import kiosko.simulator.reference.ReferenceJoin;
import kiosko.simulator.reference.ReferenceModel;
import kiosko.simulator.verdict.Finding;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.IsolationLevel;
import org.jspecify.annotations.Nullable;

/** How often each id is in the input, and in one moment of the output. */
final class IdCount {
  private static final Duration COMMIT_TIMEOUT = Duration.ofSeconds(5);

  final Expectation expected;
  final Pipeline pipeline;
  final JobOutput.Pinned output;
  final TopicState input;
  final IdTable table;
  final List<BlindSpot> inputBlindSpots;
  final List<BlindSpot> outputBlindSpots;

  /** Of the output's rows that match nothing in the input. */
  final List<List<String>> firstUnknownIds = new ArrayList<>();

  @Nullable Finding firstUnreadable;

  long records;
  long tombstones;
  long knownRows;
  long unknownRows;
  long unreadableRows;

  private final TopicAdmin admin;
  private final ReferenceModel rules;
  private final IdFormat ids;
  private final ReferenceDecoder decoder;
  private final int joinedWidth;
  private final Map<Reason, Long> dirt = new EnumMap<>(Reason.class);

  /** The slots of unmatched orders, by the dimensions that they miss. */
  private final Map<BitSet, BitSet> unmatched = new HashMap<>();

  private long recordsRead;

  IdCount(
      TopicAdmin admin, String topic, Expectation expected, ReferenceModel rules, JobOutput job) {
    this.admin = admin;
    this.rules = rules;
    this.pipeline = rules.snapshot().pipeline();
    this.ids = new IdFormat(pipeline);
    this.decoder = rules.newDecoder();
    this.joinedWidth = rules.snapshot().loaded().joinedColumns().size();
    this.expected = expected;
    // In this order, so that the input holds all that the output was made from.
    this.output = job.pin();
    this.input = onceCommitted(admin, topic);
    this.table = new IdTable(input.earliest().distanceTo(input.stable()));
    read(IsolationLevel.READ_COMMITTED, this::countSent);
    this.inputBlindSpots = BlindSpot.ofTopic(admin, input, recordsRead);
    this.outputBlindSpots = readOutput(this::countWritten, this::countUnreadable);
  }

  Counts counts() {
    return Counts.of(table.sum(table::delivered), reason -> dirt.getOrDefault(reason, 0L));
  }

  /** The most records of the input that retention and compaction can have removed. */
  long removedOffsets() {
    boolean compacted =
        inputBlindSpots.stream().anyMatch(spot -> spot.allowance() == Allowance.COMPACTION);
    return compacted
        ? Offsets.NONE.distanceTo(input.stable()) - recordsRead
        : Offsets.NONE.distanceTo(input.earliest());
  }

  /** Whether waiting for the job would change nothing. */
  boolean isComplete() {
    return table.sum(table::absent) == 0 && unmatchedThatMayBeLost() == 0 && heldBack().isEmpty();
  }

  /** Why not all that was written before the audit began can be read, if it cannot. */
  Optional<String> heldBack() {
    boolean inInput = !input.stable().reaches(expected.until());
    return inInput || output.heldBack()
        ? Optional.of(
            format(
                "An open transaction in %s hides the records behind it. Find it with kafka-transactions.sh, and verify again once it has ended.",
                inInput ? "topic " + input.name() : "the output"))
        : Optional.empty();
  }

  /** A job may keep or drop the orders that miss a dimension, but has no cause to do both. */
  long unmatchedThatMayBeLost() {
    return unmatched.values().stream()
        .filter(slots -> slots.stream().anyMatch(this::isKeptThoughUnmatched))
        .flatMapToInt(BitSet::stream)
        .filter(slot -> table.written(slot) == 0)
        .count();
  }

  /** Rows, and not one id of the input among them, mean that they are being misread. */
  Optional<String> misreading() {
    return knownRows > 0 || unknownRows + unreadableRows == 0
        ? Optional.empty()
        : Optional.of(
            format(
                "None of the output's %s has an id of the input. Check --job-id-field, --job-output-format and --job-output-schema.",
                counted(unknownRows + unreadableRows, "row")));
  }

  /** Reads the input again, and hands over each record that is an order, with its id. */
  void forEachOrder(
      IsolationLevel isolation, BiConsumer<ConsumerRecord<byte[], byte[]>, List<String>> action) {
    read(
        isolation,
        record -> {
          @Nullable Object[] order = decoder.decode(record.value());
          if (order != null) {
            action.accept(record, ids.ofOrder(order));
          }
        });
  }

  /** Reads the output again, and hands over the ids of its {@link #unknownRows}. */
  void forEachUnknownRow(Consumer<List<String>> action) {
    AtomicLong left = new AtomicLong(unknownRows);
    List<BlindSpot> unused =
        readOutput(
            id -> {
              if (table.find(id) == IdTable.UNKNOWN && left.getAndDecrement() > 0) {
                action.accept(id);
              }
            },
            problem -> {});
    if (left.get() != 0) {
      throw new RunFailedException(
          "The job's output was rewritten during the audit. Run it again.");
    }
  }

  /** A job that reads uncommitted records may be a moment ahead of their commit. */
  private static TopicState onceCommitted(TopicAdmin admin, String topic) {
    TopicState state = admin.require(topic);
    Offsets end = state.end();
    for (Stopwatch waited = Stopwatch.createStarted();
        !state.stable().reaches(end) && waited.elapsed().compareTo(COMMIT_TIMEOUT) < 0;
        state = admin.require(topic)) {
      LockSupport.parkNanos(Duration.ofMillis(50).toNanos());
    }
    return state;
  }

  private void countSent(ConsumerRecord<byte[], byte[]> record) {
    recordsRead++;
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
      BitSet missed = missedDimensions(order);
      if (!missed.isEmpty()) {
        reason = Reason.UNMATCHED;
        if (isDue) {
          unmatched.computeIfAbsent(missed, unused -> new BitSet()).set(slot);
        }
      } else if (isDue && !table.require(slot)) {
        reason = Reason.DUPLICATE;
      }
    }
    if (isDue) {
      records++;
      tombstones += record.value() == null ? 1 : 0;
      Optional.ofNullable(reason).ifPresent(kind -> dirt.merge(kind, 1L, Long::sum));
    }
  }

  private BitSet missedDimensions(@Nullable Object[] order) {
    @Nullable Object[] joined = Arrays.copyOf(order, joinedWidth);
    List<ReferenceJoin> lookups = rules.lookups();
    BitSet missed = new BitSet();
    for (int i = 0; i < lookups.size(); i++) {
      missed.set(i, !ReferenceJoin.joinAll(lookups.subList(i, i + 1), joined));
    }
    return missed;
  }

  /** Not so an id that is in the output for another record of the input, which matched. */
  private boolean isKeptThoughUnmatched(int slot) {
    return table.written(slot) > 0 && table.delivered(slot) == 0;
  }

  private void countWritten(List<String> id) {
    int slot = table.find(id);
    if (slot != IdTable.UNKNOWN) {
      knownRows++;
      table.addWritten(slot);
    } else if (unknownRows++ < ExampleSampler.MAX_EXAMPLES) {
      firstUnknownIds.add(id);
    }
  }

  private void countUnreadable(String problem) {
    if (unreadableRows++ == 0) {
      firstUnreadable =
          Finding.inOutput(null, "a row of the output has no id that can be read: " + problem);
    }
  }

  private List<BlindSpot> readOutput(Consumer<List<String>> onId, Consumer<String> onUnreadable) {
    JobOutput.Sink sink =
        new JobOutput.Sink() {
          @Override
          public void row(@Nullable Object[] stored) {
            try {
              onId.accept(ids.ofOutput(stored));
            } catch (BadValueException e) {
              unreadable(e.detail());
            }
          }

          @Override
          public void unreadable(String problem) {
            onUnreadable.accept(problem);
          }
        };
    try {
      return output.rows().read(sink);
    } catch (IOException e) {
      throw new RunFailedException(e, "Cannot read the job's output: %s.", Causes.reason(e));
    }
  }

  private void read(IsolationLevel isolation, Consumer<ConsumerRecord<byte[], byte[]>> action) {
    try (RangeReader reader = new RangeReader(admin.connection(), input.name(), isolation)) {
      input.earliest().rangesTo(input.stable()).forEach(range -> reader.read(range, action));
    }
  }
}
