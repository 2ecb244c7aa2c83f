package kiosko.simulator.output;

import static java.nio.charset.StandardCharsets.UTF_8;
import static kiosko.core.failure.Setting.JOB_ID_FIELD;
import static kiosko.core.failure.Setting.JOB_OUTPUT_FORMAT;
import static kiosko.core.failure.Setting.JOB_OUTPUT_SCHEMA;
import static kiosko.core.text.Text.counted;
import static kiosko.simulator.output.InconclusiveReasons.reason;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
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
import kiosko.schemas.value.Field;
import kiosko.simulator.verdict.Finding;
import org.apache.commons.io.function.Uncheck;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.IsolationLevel;
import org.jspecify.annotations.Nullable;

/**
 * Counts how often the key of each row is in the input, and in the output as it is at one moment.
 */
final class IdCount implements AutoCloseable {
  final Expectation expected;
  final Pipeline pipeline;
  final JobOutput.Pinned output;
  final TopicState input;
  final IdTable table;
  final ExpectedRows model;
  final ValueCheck values;
  final IdTable.Totals totals;
  final List<BlindSpot> inputBlindSpots;
  final List<BlindSpot> outputBlindSpots;

  /** Examples of the unknown rows: those whose id is not in the input. */
  final List<List<String>> firstUnknownIds = new ArrayList<>();

  @Nullable Finding firstUnreadable;

  long records;
  long tombstones;
  long filtered;
  long knownRows;
  long unknownRows;
  long unreadableRows;

  private final TopicAdmin admin;
  private final OutputFields fields;
  private final Map<Reason, Long> rejects = new EnumMap<>(Reason.class);

  /** The slots of unmatched orders, by the dimensions that they miss. */
  private final Map<BitSet, BitSet> unmatched = new HashMap<>();

  private long recordsRead;

  /** The slots of each record's first row. */
  private final BitSet firstRows = new BitSet();

  /**
   * By partition, the offset after the last record, and the slot of the last row that is required.
   */
  private final Map<Integer, Long> ends = new HashMap<>();

  private final Map<Integer, Integer> lastRequired = new HashMap<>();

  IdCount(
      TopicAdmin admin,
      ExpectedRows model,
      OutputFields fields,
      Expectation expected,
      JobOutput.Pinned output,
      TopicState input) {
    this.admin = admin;
    this.model = model;
    this.pipeline = model.pipeline;
    this.fields = fields;
    this.expected = expected;
    this.output = output;
    this.input = input;
    this.table =
        new IdTable(
            input.earliest().distanceTo(input.stable()) + (pipeline.hasItems() ? countRows() : 0));
    this.values =
        new ValueCheck(
            model, fields.compared(Uncheck.get(output.rows()::fieldNames)), table.slots());
    readInput(IsolationLevel.READ_COMMITTED, this::countSent);
    this.inputBlindSpots = BlindSpot.ofTopic(admin, input, recordsRead);
    this.outputBlindSpots = readOutput(values.compared, this::countWritten, this::countUnreadable);
    this.totals = table.totals();
  }

  @Override
  public void close() {
    try (values;
        table) {
      output.rows().release();
    }
  }

  Counts counts() {
    long orders = firstRows.stream().filter(slot -> table.written(slot) > 0).count();
    return Counts.of(orders, reason -> rejects.getOrDefault(reason, 0L))
        .with(filtered, totals.delivered());
  }

  /** Whether these offsets are past every record of the input. */
  boolean isReadBy(Offsets committed) {
    return committed.reaches(Offsets.of(ends));
  }

  /** Whether they are those of each partition's last record, where a job should commit the next. */
  boolean endsAt(Offsets committed) {
    return !ends.isEmpty()
        && ends.entrySet().stream()
            .allMatch(end -> committed.at(end.getKey()) == end.getValue() - 1);
  }

  /** Whether the output has the last order of each partition, so that the job holds none back. */
  boolean hasLastOrders() {
    return lastRequired.values().stream().allMatch(slot -> table.written(slot) > 0);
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
    return totals.absent() == 0 && unmatchedThatMayBeLost() == 0 && heldBack().isEmpty();
  }

  /** Present if an open transaction hides records that were written before the audit began. */
  Optional<String> heldBack() {
    boolean inInput = !input.stable().reaches(expected.until());
    return inInput || output.heldBack()
        ? reason(
            "An open transaction in %s hides the records behind it. Find it with kafka-transactions.sh, and verify again once it has ended.",
            inInput ? "topic " + input.name() : "the output")
        : Optional.empty();
  }

  /** A job may keep or drop the orders that miss a dimension. One that does both lost some. */
  long unmatchedThatMayBeLost() {
    return unmatched.values().stream()
        .filter(slots -> slots.stream().anyMatch(this::isKeptThoughUnmatched))
        .flatMapToInt(BitSet::stream)
        .filter(slot -> table.written(slot) == 0)
        .count();
  }

  /** Present if the output has rows, but no id of the input: they are probably being misread. */
  Optional<String> misreading() {
    long rows = unknownRows + unreadableRows;
    return knownRows > 0 || rows == 0
        ? Optional.empty()
        : reason(
            "None of the output's %s has the id of an order in the input (its %s). Check %s, %s and %s.",
            counted(rows, "row"),
            String.join(", ", Field.names(model.key)),
            JOB_ID_FIELD,
            JOB_OUTPUT_FORMAT,
            JOB_OUTPUT_SCHEMA);
  }

  /** Reads the input again, and hands over each row that it gives, with its record. */
  void forEachRow(
      IsolationLevel isolation,
      BiConsumer<ConsumerRecord<byte[], byte[]>, ExpectedRows.Row> action) {
    readInput(
        isolation,
        record ->
            Optional.ofNullable(model.of(record))
                .ifPresent(order -> order.rows().forEach(row -> action.accept(record, row))));
  }

  /** Reads the output again, and hands over the ids of its {@link #unknownRows}. */
  void forEachUnknownRow(Consumer<List<String>> action) {
    AtomicLong left = new AtomicLong(unknownRows);
    List<BlindSpot> unused =
        readOutput(
            List.of(),
            (id, stored) -> {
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

  private long countRows() {
    LongAdder rows = new LongAdder();
    forEachRow(IsolationLevel.READ_COMMITTED, (record, row) -> rows.increment());
    return rows.sum();
  }

  private void countSent(ConsumerRecord<byte[], byte[]> record) {
    recordsRead++;
    ends.put(record.partition(), record.offset() + 1);
    boolean isDue = record.offset() < expected.until().at(record.partition());
    ExpectedRows.Order order = model.of(record);
    Reason reason = order == null ? Reason.MALFORMED : null;
    if (order != null) {
      for (int item = 0; item < order.rows().size(); item++) {
        reason = countSent(record.partition(), order, item, isDue);
      }
    } else if (record.key() != null) {
      // A more lenient job may read it, and would most likely find its key as its id.
      values.expectAny(table.addSent(List.of(new String(record.key(), UTF_8))));
    }
    if (isDue) {
      records++;
      tombstones += order == null && record.value() == null ? 1 : 0;
      filtered += order != null && order.rows().isEmpty() ? 1 : 0;
      if (reason != null) {
        rejects.merge(reason, 1L, Long::sum);
      }
    }
  }

  /** Returns why Kiosko's own job would reject the row, if it would. */
  private @Nullable Reason countSent(
      int partition, ExpectedRows.Order order, int item, boolean isDue) {
    int slot = table.addSent(order.rows().get(item).key());
    if (order.isBare() || !order.missed().isEmpty()) {
      values.expectAny(slot);
    } else {
      values.expect(slot, order.rows().get(item));
    }
    if (!order.missed().isEmpty()) {
      // Of an order with items, a job may keep those that match.
      if (isDue && !pipeline.hasItems()) {
        unmatched.computeIfAbsent(order.missed(), unused -> new BitSet()).set(slot);
      }
      return Reason.UNMATCHED;
    }
    if (!isDue) {
      return null;
    }
    firstRows.set(slot, item == 0);
    if (order.isBare()) {
      return table.sent(slot) > 1 ? Reason.DUPLICATE : null;
    }
    if (!table.require(slot)) {
      return Reason.DUPLICATE;
    }
    lastRequired.put(partition, slot);
    return null;
  }

  /** An id that is required is in the output for another record of the input, which matched. */
  private boolean isKeptThoughUnmatched(int slot) {
    return table.written(slot) > 0 && !table.isRequired(slot);
  }

  private void countWritten(List<String> id, @Nullable Object[] stored) {
    int slot = table.find(id);
    if (slot != IdTable.UNKNOWN) {
      knownRows++;
      table.addWritten(slot);
      values.found(slot, Arrays.copyOfRange(stored, id.size(), stored.length));
    } else if (unknownRows++ < Finding.MAX_EXAMPLES) {
      firstUnknownIds.add(id);
    }
  }

  private void countUnreadable(String problem) {
    if (unreadableRows++ == 0) {
      String text = "a row of the output has no id that can be read: " + problem;
      firstUnreadable = new Finding(Finding.Kind.WRONG, -1, -1, text);
    }
  }

  private List<BlindSpot> readOutput(
      List<Field> compared,
      BiConsumer<List<String>, @Nullable Object[]> onRow,
      Consumer<String> onUnreadable) {
    JobOutput.Sink sink =
        stored -> {
          try {
            @Nullable Object[] row = stored.get();
            onRow.accept(fields.keyOf(row), row);
          } catch (BadValueException e) {
            onUnreadable.accept(e.detail());
          }
        };
    try {
      return output.rows().read(fields.with(compared), sink);
    } catch (IOException e) {
      throw new RunFailedException(e, "Cannot read the job's output: %s.", Causes.reason(e));
    }
  }

  private void readInput(
      IsolationLevel isolation, Consumer<ConsumerRecord<byte[], byte[]>> action) {
    try (RangeReader<byte[]> reader = RangeReader.of(admin.connection(), input.name(), isolation)) {
      reader.readAll(input, action);
    }
  }
}
