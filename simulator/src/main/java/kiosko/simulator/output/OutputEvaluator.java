package kiosko.simulator.output;

import static java.util.stream.Collectors.joining;
import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.format;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import kiosko.schemas.outcome.Counts;
import kiosko.simulator.verdict.Caveats;
import kiosko.simulator.verdict.Finding;
import kiosko.simulator.verdict.Verdict;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.IsolationLevel;

/** Turns the counts of ids into a verdict, with examples, and says what they cannot show. */
final class OutputEvaluator {
  private final IdCount count;
  private final IdTable table;
  private final InconclusiveReasons doubts;
  private final boolean resendsAllowed;
  private final UnknownRows unknown;
  private final long absent;
  private final long doubled;
  private final long passedOn;
  private final MissingOrders absences = new MissingOrders();
  private final ExampleSampler lost;
  private final ExampleSampler repeated;
  private long skipped;

  private OutputEvaluator(IdCount count, Set<Allowance> allowed) {
    this.count = count;
    this.table = count.table;
    this.doubts = new InconclusiveReasons(count, allowed);
    this.resendsAllowed = allowed.contains(Allowance.RESENDS);
    this.unknown = new UnknownRows(count, resendsAllowed);
    this.absent = table.sum(table::absent);
    this.doubled = table.sum(table::doubled);
    this.passedOn = table.sum(table::passedOn);
    this.lost = new ExampleSampler(absent);
    this.repeated = new ExampleSampler(table.sum(slot -> Math.min(1, table.doubled(slot))));
  }

  /** {@code unfinished} says why the job may yet write more. */
  static OutputVerdict verdict(IdCount count, Set<Allowance> allowed, Optional<String> unfinished) {
    OutputEvaluator judge = new OutputEvaluator(count, allowed);
    if (judge.absent + judge.doubled > 0) {
      BitSet seen = new BitSet();
      count.forEachOrder(
          IsolationLevel.READ_COMMITTED,
          (record, id) -> {
            int slot = count.table.find(id);
            if (slot != IdTable.UNKNOWN && !seen.get(slot)) {
              seen.set(slot);
              judge.place(record, id, slot);
            }
          });
    }
    return judge.conclude(unfinished);
  }

  private void place(ConsumerRecord<byte[], byte[]> record, List<String> id, int slot) {
    int partition = record.partition();
    if (table.absent(slot) == 0) {
      if (table.written(slot) > 0) {
        absences.delivered(partition);
      }
      if (table.doubled(slot) > 0) {
        repeated.offer(
            Finding.Kind.DOUBLED, record, id, "is in the output " + table.written(slot) + " times");
      }
    } else if (!absences.hasBegun(partition)
        && record.offset() < count.expected.from().at(partition)) {
      skipped++;
    } else {
      absences.absent(partition);
      lost.offer(Finding.Kind.MISSING, record, id, "is not in the output");
    }
  }

  private OutputVerdict conclude(Optional<String> unfinished) {
    long owed = absent - skipped;
    long buffered =
        count.expected.mayBuffer() && absences.unreadPartitions().isEmpty()
            ? absences.trailing()
            : 0;
    Optional<String> undecided =
        count.misreading().or(() -> unfinished).or(() -> doubts.aboutAbsences(owed, buffered));
    long missing = undecided.isPresent() ? 0 : owed - buffered;
    Counts counts = count.counts();
    List<Finding> examples =
        Stream.of(
                missing == 0 ? List.<Finding>of() : lost.taken(),
                repeated.taken(),
                Stream.ofNullable(count.firstUnreadable).toList(),
                unknown.examples)
            .flatMap(List::stream)
            .toList();
    Verdict ledger =
        new Verdict(
            count.records,
            counts,
            unknown.expired,
            skipped,
            owed - missing,
            missing,
            doubled + unknown.doubled,
            unknown.wrong + count.unreadableRows,
            0,
            true,
            null,
            examples,
            notes(missing),
            new Caveats(
                0,
                Counts.ZERO,
                count.tombstones,
                count.pipeline.maxRejected(),
                List.of(),
                List.of(),
                List.of()));
    Guarantee found = Guarantee.of(ledger, passedOn > 0 && !resendsAllowed);
    Optional<String> doubt =
        found == Guarantee.EXACTLY_ONCE ? undecided.or(() -> doubts.aboutAPass(ledger)) : undecided;
    return new OutputVerdict(
        ledger,
        doubt.isPresent() ? Guarantee.INCONCLUSIVE : found,
        passedOn,
        doubt.orElse(null),
        unchecked(counts));
  }

  private List<String> notes(long missing) {
    List<String> notes = new ArrayList<>(count.output.notes());
    if (passedOn > 0 && !resendsAllowed) {
      notes.add(
          format(
              "The output repeats %s that the producer resent, so a total counts them again. Make the job drop an id that it has seen; or, if its readers do that, give %s.",
              counted(passedOn, "order"), Allowance.RESENDS.option()));
    }
    long aborted = unknown.aborted + abortedTriesAmongDoubles();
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
      whereOrdersAreMissing(missing).ifPresent(notes::add);
    }
    return notes;
  }

  private Optional<String> whereOrdersAreMissing(long missing) {
    List<Integer> unread = absences.unreadPartitions();
    if (!unread.isEmpty()) {
      return Optional.of(
          format(
              "The output has nothing of partition%s %s. A job must look for new partitions, as metadata.max.age.ms or Flink's partition.discovery.interval.ms has it do, and within --settle.",
              unread.size() == 1 ? "" : "s",
              unread.stream().map(String::valueOf).collect(joining(", "))));
    }
    if (missing == absences.leading()) {
      return Optional.of(
          "All that are missing come first in their partitions: the job may have been started later.");
    }
    return !count.expected.mayBuffer() && missing == absences.trailing()
        ? Optional.of(
            "All that are missing come last in their partitions: the job may have stopped, or be holding them back.")
        : Optional.empty();
  }

  /** A producer that loses a transaction sends its orders again, and a job may have read both. */
  private long abortedTriesAmongDoubles() {
    if (doubled == 0) {
      return 0;
    }
    int[] tries = new int[table.slots()];
    count.forEachOrder(
        IsolationLevel.READ_UNCOMMITTED,
        (record, id) -> {
          int slot = table.find(id);
          if (slot != IdTable.UNKNOWN) {
            tries[slot]++;
          }
        });
    return table.sum(
        slot -> Math.min(table.doubled(slot), Math.max(0, tries[slot] - table.sent(slot))));
  }

  private List<String> unchecked(Counts counts) {
    List<String> unchecked = new ArrayList<>(List.of("any field but the id, or the order of rows"));
    if (resendsAllowed && counts.duplicate() > 0) {
      unchecked.add("who repeated an order that the input has twice and the output twice");
    }
    if (counts.malformed() + counts.unmatched() > 0) {
      unchecked.add("whether malformed and unmatched records should have been kept or dropped");
    }
    doubts.allowedBlindSpots().stream()
        .map(spot -> format("what %s excuses. %s", spot.allowance().option(), spot.cause()))
        .forEach(unchecked::add);
    return unchecked;
  }
}
