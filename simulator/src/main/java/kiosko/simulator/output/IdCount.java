package kiosko.simulator.output;

import static java.nio.charset.StandardCharsets.UTF_8;
import static kiosko.core.failure.Setting.JOB_ID_FIELD;
import static kiosko.core.failure.Setting.JOB_OUTPUT_FORMAT;
import static kiosko.core.failure.Setting.JOB_OUTPUT_SCHEMA;
import static kiosko.core.text.Text.counted;
import static kiosko.simulator.output.InconclusiveReasons.reason;

import com.google.common.primitives.ImmutableLongArray;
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
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import kiosko.core.failure.Causes;
import kiosko.core.failure.RunFailedException;
import kiosko.core.kafka.Offsets;
import kiosko.core.kafka.RangeReader;
import kiosko.core.kafka.TopicAdmin;
import kiosko.core.kafka.TopicState;
import kiosko.core.time.ParallelMap;
import kiosko.schemas.outcome.Counts;
import kiosko.schemas.outcome.Reason;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.Field;
import kiosko.simulator.verdict.Finding;
import org.apache.commons.io.function.Uncheck;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/**
 * Counts how often the key of each row is in the input, and in the output as it is at one moment.
 */
final class IdCount implements AutoCloseable {
  /** An item of a few bytes becomes a whole row. */
  private static final int GROWTH_OF_ITEMS = 16;

  /** A record of the input, with its order unless it is malformed, and a hash for each row. */
  private record Sent(
      ConsumerRecord<byte[], byte[]> record,
      ExpectedRows.@Nullable Order order,
      ImmutableLongArray valueHashes) {}

  /** A row of the output, with the values that are compared. */
  @SuppressWarnings("ArrayRecordComponent") // They are never compared.
  private record Written(
      List<String> id, IdTable.Hash hash, @Nullable Object[] values, long valuesHash) {}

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
    readInput(IsolationLevel.READ_COMMITTED, this::hashed, this::countSent);
    this.inputBlindSpots = BlindSpot.ofTopic(admin, input, recordsRead);
    this.outputBlindSpots =
        readOutput(values.compared, values::hashOf, this::countWritten, this::countUnreadable);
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
            "None of the output's %s has the id of an order in the input (its %s). Check %s, %s and %s.%s",
            counted(rows, "row"),
            String.join(", ", Field.names(model.key)),
            JOB_ID_FIELD,
            JOB_OUTPUT_FORMAT,
            JOB_OUTPUT_SCHEMA,
            unknownRows > 0 || firstUnreadable == null
                ? ""
                : " For example, " + firstUnreadable.problem() + ".");
  }

  /** Reads the input again, and hands over each row that it gives, with its record. */
  void forEachRow(
      IsolationLevel isolation,
      BiConsumer<ConsumerRecord<byte[], byte[]>, ExpectedRows.Row> action) {
    readInput(
        isolation,
        (record, reader) -> new Sent(record, reader.of(record), ImmutableLongArray.of()),
        sent ->
            Optional.ofNullable(sent.order)
                .ifPresent(order -> order.rows().forEach(row -> action.accept(sent.record, row))));
  }

  /** Reads the output again, and hands over the ids of its {@link #unknownRows}. */
  void forEachUnknownRow(Consumer<List<String>> action) {
    AtomicLong left = new AtomicLong(unknownRows);
    List<BlindSpot> unused =
        readOutput(
            List.of(),
            stored -> 0,
            row -> {
              if (table.find(row.hash) == IdTable.UNKNOWN && left.getAndDecrement() > 0) {
                action.accept(row.id);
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

  private Sent hashed(ConsumerRecord<byte[], byte[]> record, ExpectedRows.Reader reader) {
    ExpectedRows.Order order = reader.of(record);
    ImmutableLongArray.Builder hashes = ImmutableLongArray.builder(1);
    if (order != null) {
      boolean isDecided = !order.isBare() && order.missed().isEmpty();
      order
          .rows()
          .forEach(row -> hashes.add(isDecided ? values.hashOf(row, reader) : ValueCheck.EITHER));
    }
    return new Sent(record, order, hashes.build());
  }

  private void countSent(Sent sent) {
    ConsumerRecord<byte[], byte[]> record = sent.record;
    recordsRead++;
    ends.put(record.partition(), record.offset() + 1);
    boolean isDue = record.offset() < expected.until().at(record.partition());
    ExpectedRows.Order order = sent.order;
    Reason reason = order == null ? Reason.MALFORMED : null;
    if (order != null) {
      for (int item = 0; item < order.rows().size(); item++) {
        int slot = table.addSent(order.rows().get(item).hash());
        values.expect(slot, sent.valueHashes.get(item));
        reason = countSent(record.partition(), order, slot, item == 0, isDue);
      }
    } else if (record.key() != null) {
      // A more lenient job may read it, and would most likely find its key as its id.
      values.expect(
          table.addSent(IdTable.Hash.of(List.of(new String(record.key(), UTF_8)))),
          ValueCheck.EITHER);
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
      int partition, ExpectedRows.Order order, int slot, boolean isFirst, boolean isDue) {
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
    firstRows.set(slot, isFirst);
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

  private void countWritten(Written row) {
    int slot = table.find(row.hash);
    if (slot != IdTable.UNKNOWN) {
      knownRows++;
      table.addWritten(slot);
      values.found(slot, row.values, row.valuesHash);
    } else if (unknownRows++ < Finding.MAX_EXAMPLES) {
      firstUnknownIds.add(row.id);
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
      ToLongFunction<@Nullable Object[]> hashOfValues,
      Consumer<Written> onRow,
      Consumer<String> onUnreadable) {
    Function<JobOutput.Row, Runnable> hashing =
        stored -> {
          try {
            @Nullable Object[] row = stored.values().get();
            List<String> id = fields.keyOf(row);
            @Nullable Object[] rest = Arrays.copyOfRange(row, id.size(), row.length);
            Written written =
                new Written(id, IdTable.Hash.of(id), rest, hashOfValues.applyAsLong(rest));
            return () -> onRow.accept(written);
          } catch (BadValueException e) {
            return () -> onUnreadable.accept(e.detail());
          }
        };
    ParallelMap<JobOutput.Row, Runnable> rows =
        new ParallelMap<>(JobOutput.Row::bytes, () -> hashing, Runnable::run);
    try {
      List<BlindSpot> unread = output.rows().read(fields.with(compared), rows::add);
      rows.flush();
      return unread;
    } catch (IOException e) {
      throw new RunFailedException(e, "Cannot read the job's output: %s.", Causes.reason(e));
    }
  }

  private void readInput(
      IsolationLevel isolation,
      BiFunction<ConsumerRecord<byte[], byte[]>, ExpectedRows.Reader, Sent> decode,
      Consumer<Sent> action) {
    ParallelMap<ConsumerRecord<byte[], byte[]>, Sent> records =
        new ParallelMap<>(
            this::bytesOf,
            () -> {
              ExpectedRows.Reader rows = model.new Reader();
              return record -> decode.apply(record, rows);
            },
            action);
    try (RangeReader<byte[]> reader = RangeReader.of(admin.connection(), input.name(), isolation)) {
      reader.readAll(input, records::add);
    }
    records.flush();
  }

  /** With the rows that are made of it. */
  private int bytesOf(ConsumerRecord<byte[], byte[]> record) {
    int bytes =
        record.serializedKeySize()
            + record.serializedValueSize() * (pipeline.hasItems() ? GROWTH_OF_ITEMS : 1);
    for (Header header : record.headers()) {
      bytes += header.value() == null ? 0 : header.value().length;
    }
    return bytes;
  }
}
