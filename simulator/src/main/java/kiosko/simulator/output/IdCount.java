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
import kiosko.schemas.wire.RawRecord;
import kiosko.simulator.reference.ReferenceDecoder;
import kiosko.simulator.reference.ReferenceJoin;
import kiosko.simulator.reference.ReferenceModel;
import kiosko.simulator.verdict.Finding;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.IsolationLevel;
import org.jspecify.annotations.Nullable;

/** Reads the input, and the output as it is at one moment, and counts each id in both. */
final class IdCount implements AutoCloseable {
  final Expectation expected;
  final Pipeline pipeline;
  final JobOutput.Pinned output;
  final TopicState input;
  final IdTable table;
  final IdTable.Totals totals;
  final List<BlindSpot> inputBlindSpots;
  final List<BlindSpot> outputBlindSpots;

  /** Examples of the unknown rows: those whose id is not in the input. */
  final List<List<String>> firstUnknownIds = new ArrayList<>();

  @Nullable Finding firstUnreadable;

  long records;
  long tombstones;
  long knownRows;
  long unknownRows;
  long unreadableRows;

  private final TopicAdmin admin;
  private final ReferenceModel model;
  private final OutputIds outputIds;
  private final ReferenceDecoder decoder;
  private final int joinedWidth;
  private final Map<Reason, Long> rejects = new EnumMap<>(Reason.class);

  /** The slots of unmatched orders, by the dimensions that they miss. */
  private final Map<BitSet, BitSet> unmatched = new HashMap<>();

  private long recordsRead;

  IdCount(
      TopicAdmin admin,
      ReferenceModel model,
      Expectation expected,
      JobOutput.Pinned output,
      TopicState input) {
    this.admin = admin;
    this.model = model;
    this.pipeline = model.loaded().pipeline();
    this.outputIds = new OutputIds(pipeline);
    this.decoder = model.newDecoder();
    this.joinedWidth = model.loaded().joinedColumns().size();
    this.expected = expected;
    this.output = output;
    this.input = input;
    this.table = new IdTable(input.earliest().distanceTo(input.stable()));
    readInput(IsolationLevel.READ_COMMITTED, this::countSent);
    this.inputBlindSpots = BlindSpot.ofTopic(admin, input, recordsRead);
    this.outputBlindSpots = readOutput(this::countWritten, this::countUnreadable);
    this.totals = table.totals();
  }

  @Override
  public void close() {
    table.close();
  }

  Counts counts() {
    return Counts.of(totals.delivered(), reason -> rejects.getOrDefault(reason, 0L));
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
            "None of the output's %s has an id of the input. Check %s, %s and %s.",
            counted(rows, "row"), JOB_ID_FIELD, JOB_OUTPUT_FORMAT, JOB_OUTPUT_SCHEMA);
  }

  /** Reads the input again, and hands over each record that is an order, with its id. */
  void forEachOrder(
      IsolationLevel isolation, BiConsumer<ConsumerRecord<byte[], byte[]>, List<String>> action) {
    readInput(
        isolation,
        record -> {
          @Nullable Object[] order = decoder.order(RawRecord.ofBytes(record));
          if (order != null) {
            action.accept(record, model.idOf(order));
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

  private void countSent(ConsumerRecord<byte[], byte[]> record) {
    recordsRead++;
    boolean isDue = record.offset() < expected.until().at(record.partition());
    @Nullable Object[] order = decoder.order(RawRecord.ofBytes(record));
    Reason reason = null;
    if (order == null) {
      // A more lenient job may read it, and would most likely find its key as its id.
      if (record.key() != null) {
        table.addSent(List.of(new String(record.key(), UTF_8)));
      }
      reason = Reason.MALFORMED;
    } else {
      int slot = table.addSent(model.idOf(order));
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
      if (reason != null) {
        rejects.merge(reason, 1L, Long::sum);
      }
    }
  }

  private BitSet missedDimensions(@Nullable Object[] order) {
    @Nullable Object[] joined = Arrays.copyOf(order, joinedWidth);
    List<ReferenceJoin> joins = model.joins();
    BitSet missed = new BitSet();
    for (int i = 0; i < joins.size(); i++) {
      missed.set(i, !joins.get(i).join(joined, optionalMiss -> {}));
    }
    return missed;
  }

  /** An id that is required is in the output for another record of the input, which matched. */
  private boolean isKeptThoughUnmatched(int slot) {
    return table.written(slot) > 0 && !table.isRequired(slot);
  }

  private void countWritten(List<String> id) {
    int slot = table.find(id);
    if (slot != IdTable.UNKNOWN) {
      knownRows++;
      table.addWritten(slot);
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

  private List<BlindSpot> readOutput(Consumer<List<String>> onId, Consumer<String> onUnreadable) {
    JobOutput.Sink sink =
        stored -> {
          try {
            onId.accept(outputIds.idOf(stored.get()));
          } catch (BadValueException e) {
            onUnreadable.accept(e.detail());
          }
        };
    try {
      return output.rows().read(sink);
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
