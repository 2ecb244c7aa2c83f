package kiosko.job.correct;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import kiosko.schemas.value.Field;
import kiosko.spark.row.SparkTypes;
import kiosko.tables.correction.Selection;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.jspecify.annotations.Nullable;

/** How some stored rows differ from what the pipeline makes of their fields today. */
public final class Differences implements Serializable {
  private static final int MAX_FAILURES_KEPT = 10;
  private static final int PROBLEM = Selection.WIDTH;
  private static final int ID = PROBLEM + 1;
  private static final int IS_ASKED_FOR = ID + 1;
  private static final int FIRST_COLUMN = IS_ASKED_FOR + 1;

  /** A column that changes in that many rows, with one such change. */
  public record ColumnChange(String column, long rows, String from, String to)
      implements Serializable {}

  /** A row that would be unmatched, or on which an expression would fail. */
  public record Failure(String id, int partition, long offset, String problem)
      implements Serializable {}

  final Selection changed = new Selection();
  private final long[] counts;
  private final @Nullable ColumnChange[] examples;
  private final List<Failure> failures = new ArrayList<>();
  private long compared;
  private long failed;
  private long otherItems;
  private @Nullable ColumnChange ofOtherItem;

  Differences(int columns) {
    this.counts = new long[columns];
    this.examples = new ColumnChange[columns];
  }

  /**
   * A row has its place, its problem and then its id, if it has one, whether the condition holds
   * for it, and for each column whether it differs, and then the stored and the new value.
   */
  static Differences in(Iterator<UnsafeRow> rows, List<Field> columns) {
    Differences found = new Differences(columns.size());
    rows.forEachRemaining(row -> found.add(row, columns));
    return found;
  }

  Differences plus(Differences other) {
    changed.addAll(other.changed);
    for (int i = 0; i < counts.length; i++) {
      counts[i] += other.counts[i];
      examples[i] = examples[i] != null ? examples[i] : other.examples[i];
    }
    other.failures.stream().limit(MAX_FAILURES_KEPT - failures.size()).forEach(failures::add);
    compared += other.compared;
    failed += other.failed;
    otherItems += other.otherItems;
    ofOtherItem = ofOtherItem != null ? ofOtherItem : other.ofOtherItem;
    return this;
  }

  public long comparedRows() {
    return compared;
  }

  public long changedRows() {
    return changed.rows();
  }

  public long failedRows() {
    return failed;
  }

  /** The changed rows that are taken only because another item of their order matches. */
  public long otherItems() {
    return otherItems;
  }

  public Optional<ColumnChange> exampleOfOtherItem() {
    return Optional.ofNullable(ofOtherItem);
  }

  /** The first few. */
  public List<Failure> failures() {
    return failures;
  }

  public List<ColumnChange> columns() {
    List<ColumnChange> changes = new ArrayList<>();
    for (int i = 0; i < counts.length; i++) {
      ColumnChange example = examples[i];
      if (example != null) {
        changes.add(new ColumnChange(example.column, counts[i], example.from, example.to));
      }
    }
    return changes;
  }

  private void add(InternalRow row, List<Field> columns) {
    compared++;
    if (!row.isNullAt(PROBLEM)) {
      if (++failed <= MAX_FAILURES_KEPT) {
        failures.add(
            new Failure(row.getString(ID), row.getInt(1), row.getLong(2), row.getString(PROBLEM)));
      }
      return;
    }
    int firstChanged = -1;
    for (int i = counts.length - 1; i >= 0; i--) {
      if (row.getBoolean(FIRST_COLUMN + 3 * i)) {
        firstChanged = i;
        if (counts[i]++ == 0) {
          examples[i] = changeIn(row, columns, i);
        }
      }
    }
    if (firstChanged >= 0) {
      changed.add(row);
      if (!row.getBoolean(IS_ASKED_FOR) && otherItems++ == 0) {
        ofOtherItem = changeIn(row, columns, firstChanged);
      }
    }
  }

  private static ColumnChange changeIn(InternalRow row, List<Field> columns, int ordinal) {
    Field column = columns.get(ordinal);
    int at = FIRST_COLUMN + 3 * ordinal;
    return new ColumnChange(
        column.name(),
        1,
        SparkTypes.text(row, at + 1, column.type()),
        SparkTypes.text(row, at + 2, column.type()));
  }
}
