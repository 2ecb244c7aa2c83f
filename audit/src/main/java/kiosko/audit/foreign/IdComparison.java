package kiosko.audit.foreign;

import static java.nio.charset.StandardCharsets.UTF_8;
import static kiosko.schemas.text.Text.counted;
import static kiosko.schemas.text.Text.format;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import kiosko.audit.Verdict;
import kiosko.audit.finding.Finding;
import kiosko.audit.finding.Finding.Kind;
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
import org.jspecify.annotations.Nullable;

/** Counts each id in the input and in one moment of the output. */
final class IdComparison implements JobOutput.Sink {
  private static final int EXAMPLES = 5;

  private final Cluster cluster;
  private final Rules rules;
  private final Ids ids;
  private final Decoder decoder;
  private final JobOutput.Pinned output;
  private final TopicState input;
  private final Offsets due;
  private final int joinedWidth;
  private final IdTable table;
  private final List<Finding> strangers = new ArrayList<>();
  private final Map<Reason, Long> dirt = new EnumMap<>(Reason.class);
  private long records;
  private long knownRows;
  private long unknownRows;
  private long unreadableRows;

  /** Only the orders before {@code due} must be in the output; later ones may be. */
  IdComparison(Cluster cluster, String topic, Offsets due, Rules rules, JobOutput job) {
    this.cluster = cluster;
    this.rules = rules;
    this.ids = new Ids(rules.snapshot().pipeline());
    this.decoder = rules.newDecoder();
    this.due = due;
    this.joinedWidth = rules.snapshot().loaded().joinedColumns().size();
    // In this order, so that the input holds all that the output was made from.
    this.output = job.pin();
    this.input = cluster.require(topic);
    this.table = new IdTable(input.earliest().distanceTo(input.stable()));
    readInput(this::countSent);
    try {
      output.rows().read(this);
    } catch (IOException e) {
      throw new RunFailedException(e, "Cannot read the job's output: %s.", Causes.reason(e));
    }
  }

  @Override
  public void row(@Nullable Object[] stored) {
    try {
      List<String> id = ids.ofOutput(stored);
      int slot = table.find(id);
      if (slot != IdTable.UNKNOWN) {
        knownRows++;
        table.addWritten(slot);
      } else if (unknownRows++ < EXAMPLES) {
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

  boolean isComplete() {
    return table.sum(table::missing) == 0;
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

  /** {@code unfinished} says why the job may yet write more. */
  OutputVerdict verdict(Optional<String> unfinished) {
    long absent = table.sum(table::missing);
    long doubled = table.sum(table::doubled);
    long passedOn = table.sum(table::passedOn);
    long expired = Offsets.NONE.reaches(input.earliest()) ? 0 : unknownRows;
    Optional<String> doubt = misreading().or(() -> unfinished).or(() -> otherDoubt(absent));
    long missing = doubt.isPresent() ? 0 : absent;
    List<Finding> examples = new ArrayList<>(examples(missing, doubled));
    strangers.stream()
        .filter(finding -> expired == 0 || finding.order() == null)
        .forEach(examples::add);
    Counts counts = Counts.of(table.sum(table::delivered), reason -> dirt.getOrDefault(reason, 0L));
    List<String> notes = new ArrayList<>(output.notes());
    if (counts.duplicate() > 0 || passedOn > 0) {
      notes.add(
          format(
              "The input repeats an id in %s. The output has %,d such copies, which are not counted as the job's own.",
              counted(counts.duplicate(), "record"), passedOn));
    }
    Verdict ledger =
        new Verdict(
            records,
            counts,
            expired,
            0,
            absent - missing,
            missing,
            doubled,
            unknownRows - expired + unreadableRows,
            0,
            true,
            null,
            examples,
            notes);
    return new OutputVerdict(ledger, passedOn, doubt.orElse(null), unchecked(counts, expired));
  }

  private Optional<String> otherDoubt(long absent) {
    if (absent + knownRows == 0) {
      return Optional.of(
          format(
              "Topic %s has no order that the pipeline can read and match. Check --pipeline and --topic.",
              input.name()));
    }
    if (knownRows == 0) {
      return Optional.of("The job has written nothing.");
    }
    return Optional.ofNullable(output.incomplete())
        .filter(unused -> absent > 0)
        .map(why -> why + ", so an absent order may have been there.");
  }

  private static List<String> unchecked(Counts counts, long expired) {
    List<String> unchecked = new ArrayList<>(List.of("any field but the id, or the order of rows"));
    if (counts.duplicate() > 0) {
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

  private void countSent(ConsumerRecord<byte[], byte[]> record) {
    boolean isDue = record.offset() < due.at(record.partition());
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

  /** Spread over the input, so that they do not all come from one fault. */
  private List<Finding> examples(long missing, long doubled) {
    Sampler lost = new Sampler(missing);
    Sampler repeated = new Sampler(table.sum(slot -> Math.min(1, table.doubled(slot))));
    if (missing + doubled > 0) {
      readInput(
          record -> {
            @Nullable Object[] order = decoder.decode(record.value());
            List<String> id = order == null ? List.of() : ids.ofOrder(order);
            int slot = table.find(id);
            if (slot != IdTable.UNKNOWN && missing > 0 && table.missing(slot) > 0) {
              lost.offer(Kind.MISSING, record, id, "is not in the output");
            } else if (slot != IdTable.UNKNOWN && table.doubled(slot) > 0) {
              repeated.offer(
                  Kind.DOUBLED, record, id, "is in the output " + table.written(slot) + " times");
            }
          });
    }
    return Stream.concat(lost.taken.stream(), repeated.taken.stream()).toList();
  }

  private void readInput(Consumer<ConsumerRecord<byte[], byte[]>> action) {
    try (RangeReader reader = RangeReader.committed(cluster.connection(), input.name())) {
      input.earliest().rangesTo(input.stable()).forEach(range -> reader.read(range, action));
    }
  }

  /** Takes a few of so many, at even steps. */
  private static final class Sampler {
    final List<Finding> taken = new ArrayList<>();
    private final long step;
    private long offered;

    Sampler(long total) {
      this.step = Math.max(1, total / EXAMPLES);
    }

    void offer(Kind kind, ConsumerRecord<?, ?> record, List<String> id, String problem) {
      String order = String.join("|", id);
      if (offered++ % step == 0
          && taken.size() < EXAMPLES
          && taken.stream().noneMatch(example -> order.equals(example.order()))) {
        taken.add(new Finding(kind, record.partition(), record.offset(), order, problem));
      }
    }
  }
}
