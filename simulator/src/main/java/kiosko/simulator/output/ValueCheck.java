package kiosko.simulator.output;

import static java.util.stream.Collectors.joining;
import static kiosko.core.text.Text.format;

import com.google.common.base.Strings;
import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.LinkedHashMultiset;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Multiset;
import com.google.common.hash.Hasher;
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
  private static final long EITHER = 1;

  final List<Field> compared;
  final List<Finding> examples = new ArrayList<>();

  /** For each column, the rows in which it is wrong. */
  final Multiset<String> wrongColumns = LinkedHashMultiset.create();

  private final ExpectedRows expected;
  private final int[] ordinals;
  private final List<OutputValue> values;
  private final boolean derives;
  private final LongArray hashes;
  private final ListMultimap<Integer, @Nullable Object[]> suspects = ArrayListMultimap.create();
  private long suspectsLeftOut;
  private long confirmed;
  private long undecided;

  ValueCheck(ExpectedRows expected, List<Field> compared, int slots) {
    this.expected = expected;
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

  void expect(int slot, ExpectedRows.Row row) {
    if (!compared.isEmpty()) {
      long hash =
          !derives || expected.derive(row)
              ? hash(
                  i ->
                      row.values()[ordinals[i]] == null
                          ? null
                          : ValueForm.JAVA.print(compared.get(i).type(), row.values()[ordinals[i]]))
              : EITHER;
      hashes.set(slot, hashes.get(slot) == NO_ROW || hashes.get(slot) == hash ? hash : EITHER);
    }
  }

  /** For a row whose values the pipeline does not decide. */
  void expectAny(int slot) {
    if (!compared.isEmpty()) {
      hashes.set(slot, EITHER);
    }
  }

  /** {@code stored} has a value for each of {@link #compared}. */
  void found(int slot, @Nullable Object[] stored) {
    if (compared.isEmpty()) {
      return;
    }
    if (hashes.get(slot) == EITHER) {
      undecided++;
      return;
    }
    if (hasHash(stored, hashes.get(slot))) {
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
      boolean unused = derives && expected.derive(row);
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

  private boolean hasHash(@Nullable Object[] stored, long hash) {
    try {
      return hash(i -> stored[i] == null ? null : values.get(i).print(stored[i])) == hash;
    } catch (BadValueException e) {
      return false;
    }
  }

  private long hash(IntFunction<@Nullable String> texts) {
    Hasher hasher = Hashing.murmur3_128().newHasher();
    for (int i = 0; i < ordinals.length; i++) {
      String text = texts.apply(i);
      hasher.putInt(text == null ? -1 : text.length()).putUnencodedChars(Strings.nullToEmpty(text));
    }
    return hasher.hash().asLong() | 2;
  }
}
