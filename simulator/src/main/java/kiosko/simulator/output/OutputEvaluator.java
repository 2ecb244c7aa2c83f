package kiosko.simulator.output;

import static java.util.stream.Collectors.joining;
import static kiosko.core.failure.Setting.SETTLE;
import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.format;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.LongAdder;
import kiosko.core.failure.Setting;
import kiosko.core.memory.LongArray;
import kiosko.core.memory.MemoryBudget;
import kiosko.schemas.outcome.Counts;
import kiosko.schemas.value.Field;
import kiosko.simulator.verdict.Caveats;
import kiosko.simulator.verdict.Finding;
import kiosko.simulator.verdict.Finding.Kind;
import kiosko.simulator.verdict.Verdict;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.IsolationLevel;

/** Turns the counts of ids into a verdict, with examples, and says what they cannot show. */
final class OutputEvaluator {
  private final IdCount count;
  private final IdTable table;
  private final IdTable.Totals totals;
  private final InconclusiveReasons reasons;
  private final boolean resendsAllowed;
  private final UnknownRows unknown;
  private final BitSet located = new BitSet();
  private final MissingOrders absences = new MissingOrders();
  private final ExampleSampler lost;
  private final ExampleSampler repeated;
  private final ResendProbe probe;
  private final StretchCounts byStretch;
  private final RunHistory history;

  /** By slot, the copies that aborted records account for. */
  private final Multiset<Integer> copiesOfAborted = HashMultiset.create();

  /** The slots of rows that the producer sent to more than one partition. */
  private final BitSet inSeveralPartitions = new BitSet();

  private long skipped;

  private OutputEvaluator(IdCount count, Set<Allowance> allowed) {
    this.count = count;
    this.table = count.table;
    this.totals = count.totals;
    this.reasons = new InconclusiveReasons(count, allowed);
    this.history = count.expected.history();
    this.resendsAllowed = allowed.contains(Allowance.RESENDS) || history.probesResends();
    this.probe =
        new ResendProbe(
            history.probesResends() && !allowed.contains(Allowance.RESENDS)
                ? history
                : RunHistory.NONE);
    this.byStretch = new StretchCounts(history.stretches().size() + 1);
    this.unknown = new UnknownRows(count, resendsAllowed);
    this.lost = new ExampleSampler(totals.absent());
    this.repeated = new ExampleSampler(totals.doubledIds());
  }

  /** {@code unfinished} says why the job may yet write more. */
  static OutputVerdict verdict(IdCount count, Set<Allowance> allowed, Optional<String> unfinished) {
    OutputEvaluator evaluator = new OutputEvaluator(count, allowed);
    if (count.totals.doubled() > 0) {
      evaluator.findCopiesOfAborted();
    }
    if (count.totals.absent() > 0 && count.expected.mayBuffer()) {
      evaluator.findResendsToOtherPartitions();
    }
    boolean mayForget =
        count.expected.history().probesResends() && count.totals.resendsRepeated() > 0;
    if (count.totals.absent() + count.totals.doubled() > 0
        || count.values.hasSuspects()
        || mayForget) {
      count.forEachRow(IsolationLevel.READ_COMMITTED, evaluator::locate);
    }
    return evaluator.conclude(unfinished);
  }

  /** Notes where in the input an absent or doubled id has its first record. */
  private void locate(ConsumerRecord<byte[], byte[]> record, ExpectedRows.Row row) {
    List<String> id = row.key();
    int slot = table.find(row.hash());
    if (slot == IdTable.UNKNOWN) {
      return;
    }
    if (history.probesResends() && table.sent(slot) == 2) {
      probe.see(slot, record, table.written(slot) < 2);
    }
    int stretch = history.stretchOf(record.partition(), record.offset());
    int extraCopies = table.doubled(slot) - copiesOfAborted.count(slot);
    if (located.get(slot)) {
      byStretch.addResend(stretch, slot);
      return;
    }
    located.set(slot);
    count.values.confirm(slot, record, row);
    if (extraCopies > 0 && table.sent(slot) > 1 && !history.stretches().isEmpty()) {
      byStretch.addResentRow(stretch, slot, extraCopies);
    } else {
      byStretch.addRow(stretch, extraCopies);
    }
    int partition = record.partition();
    if (table.written(slot) > 0) {
      // A row that may have come from another partition does not show how far this one was written.
      if (!inSeveralPartitions.get(slot) || table.written(slot) >= table.sent(slot)) {
        absences.delivered(partition);
      }
      if (table.doubled(slot) > 0) {
        repeated.offer(
            Kind.DOUBLED, record, id, "is in the output " + table.written(slot) + " times");
      }
    } else if (table.isRequired(slot)) {
      if (!absences.hasBegun(partition)
          && record.offset() < history.inputAtFirstWrite().at(partition)) {
        skipped++;
      } else {
        absences.absent(partition);
        byStretch.addLost(stretch);
        lost.offer(Kind.MISSING, record, id, "is not in the output");
      }
    }
  }

  private OutputVerdict conclude(Optional<String> unfinished) {
    long absent = totals.absent() - skipped;
    boolean mayBuffer = count.expected.mayBuffer() && absences.unreadPartitions().isEmpty();
    long buffered = mayBuffer ? absences.trailing() : 0;
    Optional<String> undecided =
        count.misreading().or(() -> unfinished).or(() -> reasons.aboutAbsences(absent, buffered));
    long missing = undecided.isPresent() ? 0 : absent - buffered;
    List<Finding> examples = new ArrayList<>(missing == 0 ? List.of() : lost.taken);
    examples.addAll(repeated.taken);
    Optional.ofNullable(count.firstUnreadable).ifPresent(examples::add);
    examples.addAll(unknown.examples);
    examples.addAll(count.values.examples);
    Verdict verdict =
        new Verdict(
            count.records,
            count.counts(),
            unknown.expired,
            skipped,
            absent - missing,
            missing,
            totals.doubled() + unknown.doubled,
            unknown.wrong + count.unreadableRows + count.values.wrongRows(),
            0,
            true,
            null,
            examples,
            notes(missing),
            Caveats.ofRejects(count.tombstones, count.pipeline.maxRejected()),
            null,
            null);
    Damage damage =
        new Damage(
            byStretch.damage(missing > 0),
            abortedRows(),
            probe.forgotten(),
            count.values.wrongRows(),
            List.copyOf(count.values.wrongColumns.elementSet()),
            history.committed().get().filter(count::endsAt).isPresent());
    long passedOn = resendsAllowed && damage.forgottenIds() == 0 ? 0 : totals.resendsRepeated();
    Guarantee found = Guarantee.of(verdict, passedOn > 0, damage.wrongValues());
    Optional<String> inconclusive =
        found == Guarantee.EXACTLY_ONCE
            ? undecided.or(() -> reasons.aboutAPass(verdict))
            : undecided;
    Guarantee guarantee = inconclusive.isPresent() ? Guarantee.INCONCLUSIVE : found;
    List<String> unchecked = unchecked(verdict.counts());
    return new OutputVerdict(
        verdict,
        guarantee,
        totals.resendsRepeated(),
        inconclusive.orElse(null),
        unchecked,
        Field.names(count.values.compared),
        count.pipeline.hasItems() ? "row" : "order",
        damage);
  }

  private List<String> notes(long missing) {
    List<String> notes = new ArrayList<>(count.output.notes());
    if (totals.resendsRepeated() > 0 && !resendsAllowed) {
      notes.add(
          format(
              "The output repeats %s that the producer resent, so a total counts them again. Make the job drop an id that it has seen; or, if its readers do that, give %s.",
              counted(totals.resendsRepeated(), "order"), Allowance.RESENDS.option()));
    }
    long aborted = abortedRows();
    if (aborted > 0) {
      notes.add(
          format(
              "Aborted records of the input account for %s, doubled or wrong. A job never sees those if it reads with isolation.level=read_committed.",
              counted(aborted, "row")));
    }
    if (unknown.expired > 0 && unknown.wrong > unknown.aborted) {
      notes.add(
          format(
              "Kafka has removed at most %s of the input, too few for the %s whose ids it lacks.",
              counted(unknown.expired, "offset"), counted(count.unknownRows, "row")));
    }
    if (missing > 0) {
      addWhereMissing(missing, notes);
    }
    return notes;
  }

  private void addWhereMissing(long missing, List<String> notes) {
    List<Integer> unread = absences.unreadPartitions();
    if (!unread.isEmpty()) {
      notes.add(
          format(
              "The output has nothing of partition%s %s. A job must look for new partitions, as metadata.max.age.ms or Flink's partition.discovery.interval.ms has it do, and within %s.",
              unread.size() == 1 ? "" : "s",
              unread.stream().map(String::valueOf).collect(joining(", ")),
              SETTLE));
    } else if (missing == absences.leading()) {
      notes.add(
          "All that are missing come first in their partitions: the job may have been started later.");
    } else if (!count.expected.mayBuffer() && missing == absences.trailing()) {
      notes.add(
          "All that are missing come last in their partitions: the job may have stopped, or be holding them back.");
    }
  }

  private long abortedRows() {
    return unknown.aborted + copiesOfAborted.size();
  }

  private void findResendsToOtherPartitions() {
    Map<Integer, Integer> firstPartitions = new HashMap<>();
    count.forEachRow(
        IsolationLevel.READ_COMMITTED,
        (record, row) -> {
          int slot = table.find(row.hash());
          if (slot != IdTable.UNKNOWN && table.sent(slot) > 1) {
            Integer first = firstPartitions.putIfAbsent(slot, record.partition());
            if (first != null && first != record.partition()) {
              inSeveralPartitions.set(slot);
            }
          }
        });
  }

  /** A producer resends the orders of an aborted transaction, and a job may have read both. */
  private void findCopiesOfAborted() {
    LongAdder read = new LongAdder();
    try (LongArray uncommitted =
        new LongArray(table.slots(), MemoryBudget.ofThisProcess().forIndex())) {
      count.forEachRow(
          IsolationLevel.READ_UNCOMMITTED,
          (record, row) -> {
            read.increment();
            int slot = table.find(row.hash());
            if (slot != IdTable.UNKNOWN) {
              uncommitted.set(slot, uncommitted.get(slot) + 1);
              if (uncommitted.get(slot) > table.sent(slot)
                  && uncommitted.get(slot) <= table.written(slot)) {
                copiesOfAborted.add(slot);
              }
            }
          });
    }
    // A job that reads them has most of them. A few were doubled for another reason.
    if (2 * abortedRows() < read.sum() - table.sum(table::sent)) {
      copiesOfAborted.clear();
    }
  }

  private List<String> unchecked(Counts counts) {
    List<String> unchecked = new ArrayList<>();
    List<Field> uncompared =
        count.model.ownColumns().stream()
            .filter(
                column ->
                    !count.values.compared.contains(column) && !count.model.key.contains(column))
            .toList();
    if (count.values.compared.isEmpty()) {
      unchecked.add("any field but the id");
    } else if (!uncompared.isEmpty()) {
      unchecked.add("the pipeline's " + String.join(", ", Field.names(uncompared)));
    }
    unchecked.add("the order of rows");
    if (!count.model.unknownColumns().isEmpty()) {
      unchecked.add(
          "the derived columns "
              + String.join(", ", count.model.unknownColumns())
              + ", which only the command can compute");
    }
    if (count.values.undecided() > 0) {
      unchecked.add(
          "the values of "
              + counted(count.values.undecided(), "row")
              + " that the pipeline does not decide, as of an unmatched order, a deletion, or an id whose records differ");
    }
    if (count.values.notCompared() > 0) {
      unchecked.add(
          "the values of "
              + counted(count.values.notCompared(), "more row")
              + " that differ from the pipeline's, at least in form");
    }
    if (history.probesResends() && totals.resendsRepeated() > 0) {
      unchecked.add(
          format(
              "whether the job drops the orders that the producer resent. To fail it for passing them on, add %s 1%%",
              Setting.DUPLICATES));
    } else if (resendsAllowed && !history.probesResends() && counts.duplicate() > 0) {
      unchecked.add("who repeated an order that the input has twice and the output twice");
    }
    if (counts.malformed() + counts.unmatched() > 0) {
      unchecked.add("whether malformed and unmatched records should have been kept or dropped");
    }
    reasons
        .blindSpots(true)
        .map(spot -> format("what %s excuses. %s", spot.allowance().option(), spot.cause()))
        .forEach(unchecked::add);
    return unchecked;
  }
}
