package kiosko.audit.foreign;

import static kiosko.schemas.text.Text.counted;
import static kiosko.schemas.text.Text.format;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import kiosko.audit.Verdict;
import kiosko.audit.finding.Finding;
import kiosko.schemas.kafka.Offsets;
import kiosko.tables.ledger.Counts;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.IsolationLevel;

/** Turns the counts of ids into a verdict, with examples, and says what they cannot show. */
final class Judge {
  private final IdCount count;
  private final IdTable table;
  private final long absent;
  private final long doubled;
  private final long expired;
  private final Absences absences = new Absences();
  private final Examples lost;
  private final Examples repeated;
  private long skipped;

  private Judge(IdCount count) {
    this.count = count;
    this.table = count.table;
    this.absent = table.sum(table::absent);
    this.doubled = table.sum(table::doubled);
    this.expired = Offsets.NONE.reaches(count.input.earliest()) ? 0 : count.unknownRows;
    this.lost = new Examples(absent);
    this.repeated = new Examples(table.sum(slot -> Math.min(1, table.doubled(slot))));
  }

  /** {@code unfinished} says why the job may yet write more. */
  static OutputVerdict verdict(IdCount count, Optional<String> unfinished) {
    Judge judge = new Judge(count);
    if (judge.absent + judge.doubled > 0) {
      BitSet seen = new BitSet();
      count.forEachOrder(
          IsolationLevel.READ_COMMITTED,
          (record, id, slot) -> {
            if (!seen.get(slot)) {
              seen.set(slot);
              judge.place(record, id, slot);
            }
          });
    }
    return judge.conclude(unfinished);
  }

  private void place(ConsumerRecord<byte[], byte[]> record, List<String> id, int slot) {
    if (table.absent(slot) == 0) {
      if (table.written(slot) > 0) {
        absences.delivered(record.partition());
      }
      if (table.doubled(slot) > 0) {
        repeated.offer(
            Finding.Kind.DOUBLED, record, id, "is in the output " + table.written(slot) + " times");
      }
    } else if (record.offset() < count.expected.from().at(record.partition())) {
      skipped++;
    } else {
      absences.absent(record.partition());
      lost.offer(Finding.Kind.MISSING, record, id, "is not in the output");
    }
  }

  private OutputVerdict conclude(Optional<String> unfinished) {
    long owed = absent - skipped;
    long buffered = count.expected.mayBuffer() ? absences.trailing() : 0;
    Optional<String> doubt =
        count.misreading().or(() -> unfinished).or(() -> otherDoubt(owed, buffered));
    long missing = doubt.isPresent() ? 0 : owed - buffered;
    Counts counts = count.counts();
    long passedOn = table.sum(table::passedOn);
    List<Finding> examples =
        Stream.of(
                missing == 0 ? List.<Finding>of() : lost.taken(),
                repeated.taken(),
                count.strangers.stream()
                    .filter(finding -> expired == 0 || finding.order() == null)
                    .toList())
            .flatMap(List::stream)
            .toList();
    Verdict ledger =
        new Verdict(
            count.records,
            counts,
            expired,
            skipped,
            owed - missing,
            missing,
            doubled,
            count.unknownRows - expired + count.unreadableRows,
            0,
            true,
            null,
            examples,
            notes(passedOn, missing));
    return new OutputVerdict(ledger, passedOn, doubt.orElse(null), unchecked(counts));
  }

  private Optional<String> otherDoubt(long owed, long buffered) {
    if (count.knownRows == 0) {
      return Optional.of(
          absent > 0
              ? "The job has written nothing."
              : format(
                  "Topic %s has no order that the pipeline can read and match. Check --pipeline and --topic.",
                  count.input.name()));
    }
    if (owed > 0 && owed == buffered) {
      return Optional.of(
          format(
              "The last %s never came out, and no fault was near them. If the job writes by the clock, raise --settle; if by size, make it write by the clock too.",
              counted(owed, "order")));
    }
    return Optional.ofNullable(count.output.incomplete())
        .filter(unused -> owed > 0)
        .map(why -> why + ", so an absent order may have been there.");
  }

  private List<String> notes(long passedOn, long missing) {
    List<String> notes = new ArrayList<>(count.output.notes());
    if (passedOn > 0) {
      notes.add(
          format(
              "The output repeats %s that the producer resent. Those do not count as doubled.",
              counted(passedOn, "order")));
    }
    if (count.ofAbortedRecords > 0) {
      notes.add(
          format(
              "For %,d of those, the first try was aborted. A job with isolation.level=read_committed never sees such a try.",
              count.ofAbortedRecords));
    }
    if (skipped > 0) {
      notes.add(
          format(
              "Skipped: %s sent before the job's first write. It seems to start at the end of the topic.",
              counted(skipped, "order")));
    }
    if (missing > 0 && missing == absences.leading()) {
      notes.add(
          "All that are missing come first in their partitions: the job may have been started later.");
    }
    if (missing > 0 && !count.expected.mayBuffer() && missing == absences.trailing()) {
      notes.add(
          "All that are missing come last in their partitions: the job may have stopped, or be holding them back.");
    }
    return notes;
  }

  private List<String> unchecked(Counts counts) {
    List<String> unchecked = new ArrayList<>(List.of("any field but the id, or the order of rows"));
    if (counts.duplicate() + count.ofAbortedRecords > 0) {
      unchecked.add("who repeated an order that the input has twice and the output twice");
    }
    if (counts.malformed() + counts.unmatched() > 0) {
      unchecked.add("what became of malformed and unmatched records, which a job may keep or drop");
    }
    if (expired > 0) {
      unchecked.add("rows whose ids are not in the input, since retention has removed its start");
    }
    return unchecked;
  }
}
