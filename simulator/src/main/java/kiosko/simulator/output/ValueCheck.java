package kiosko.simulator.output;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static kiosko.core.text.Text.format;

import com.google.common.base.Strings;
import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.LinkedHashMultiset;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Multiset;
import com.google.common.hash.Hashing;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import kiosko.core.memory.LongArray;
import kiosko.core.memory.MemoryBudget;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.Field;
import kiosko.simulator.reference.ValueForm;
import kiosko.simulator.verdict.Finding;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/**
 * Compares the values of a job's rows with the pipeline's. It keeps a hash for each row of the
 * input, and only the rows whose hashes differ, which {@link #confirm} then compares column by
 * column.
 */
final class ValueCheck implements AutoCloseable {
  private static final int MAX_SUSPECTS = 100_000;
  private static final long NO_ROW = 0;

  /** Any values pass, as when the input has two rows with this key that differ. */
  static final long EITHER = 1;

  final List<Field> compared;
  final List<Finding> examples = new ArrayList<>();

  /** For each column, the rows in which it is wrong. */
  final Multiset<String> wrongColumns = LinkedHashMultiset.create();

  private final ExpectedRows.Reader reader;
  private final int[] ordinals;
  private final List<OutputValue> values;
  private final boolean derives;
  private final LongArray hashes;
  private final ListMultimap<Integer, @Nullable Object[]> suspects = ArrayListMultimap.create();
  private long suspectsLeftOut;
  private long confirmed;
  private long undecided;

  ValueCheck(ExpectedRows expected, List<Field> compared, int slots) {
    this.reader = expected.new Reader();
    this.compared = compared;
    this.ordinals = compared.stream().mapToInt(expected.columns::indexOf).toArray();
    this.values =
        compared.stream()
            .map(column -> new OutputValue(column, expected.pipeline.timezone()))
            .toList();
    this.derives = compared.stream().anyMatch(expected::isDerived);
    this.hashes =
        new LongArray(compared.isEmpty() ? 1 : slots, MemoryBudget.ofThisProcess().forIndex());
  }

  /** Of the values that the pipeline gives a row, or {@link #EITHER}. Thread-safe. */
  long hashOf(ExpectedRows.Row row, ExpectedRows.Reader from) {
    if (derives && !from.derive(row)) {
      return EITHER;
    }
    return hash(
        i -> {
          Object value = row.values()[ordinals[i]];
          return value == null ? null : ValueForm.JAVA.print(compared.get(i).type(), value);
        });
  }

  /** Of a job's row, which has a value for each of {@link #compared}. Thread-safe. */
  long hashOf(@Nullable Object[] stored) {
    try {
      return hash(i -> stored[i] == null ? null : values.get(i).print(stored[i]));
    } catch (BadValueException e) {
      return NO_ROW;
    }
  }

  void expect(int slot, long hash) {
    if (!compared.isEmpty()) {
      hashes.set(slot, hashes.get(slot) == NO_ROW || hashes.get(slot) == hash ? hash : EITHER);
    }
  }

  void found(int slot, @Nullable Object[] stored, long hash) {
    if (compared.isEmpty()) {
      return;
    }
    if (hashes.get(slot) == EITHER) {
      undecided++;
      return;
    }
    if (hash == hashes.get(slot)) {
      return;
    }
    if (suspects.size() < MAX_SUSPECTS) {
      suspects.put(slot, stored);
    } else {
      suspectsLeftOut++;
    }
  }

  boolean hasSuspects() {
    return !suspects.isEmpty();
  }

  /** Call it with each row of the input again. */
  void confirm(int slot, ConsumerRecord<?, ?> record, ExpectedRows.Row row) {
    for (@Nullable Object[] stored : suspects.removeAll(slot)) {
      boolean unused = derives && reader.derive(row);
      int[] wrong =
          IntStream.range(0, ordinals.length)
              .filter(i -> !values.get(i).matches(row.values()[ordinals[i]], stored[i]))
              .toArray();
      IntStream.of(wrong).forEach(i -> wrongColumns.add(compared.get(i).name()));
      if (wrong.length > 0 && confirmed++ < Finding.MAX_EXAMPLES) {
        String differences =
            IntStream.of(wrong)
                .mapToObj(
                    i ->
                        format(
                            "%s %s, where the pipeline gives %s",
                            compared.get(i).name(),
                            OutputValue.show(stored[i]),
                            OutputValue.show(row.values()[ordinals[i]])))
                .collect(joining("; and "));
        examples.add(
            new Finding(
                    Finding.Kind.WRONG, record.partition(), record.offset(), "has " + differences)
                .about(row.key()));
      }
    }
  }

  long wrongRows() {
    return confirmed;
  }

  /** Rows that were not compared, because the pipeline gives no single value for them. */
  long undecided() {
    return undecided;
  }

  /** Rows whose hashes differ, beyond those that were compared. */
  long notCompared() {
    return suspectsLeftOut;
  }

  @Override
  public void close() {
    hashes.close();
  }

  private long hash(IntFunction<@Nullable String> texts) {
    StringBuilder all = new StringBuilder(256);
    for (int i = 0; i < ordinals.length; i++) {
      String text = texts.apply(i);
      all.append(text == null ? -1 : text.length()).append(':').append(Strings.nullToEmpty(text));
    }
    return Hashing.farmHashFingerprint64().hashBytes(all.toString().getBytes(UTF_8)).asLong() | 2;
  }
}
