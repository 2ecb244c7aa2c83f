package kiosko.audit.check;

import static java.util.Comparator.comparingInt;
import static kiosko.tables.commit.Columns.OFFSET;
import static kiosko.tables.commit.Columns.PARTITION;

import com.google.common.collect.HashBasedTable;
import com.google.common.collect.Table;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import kiosko.core.kafka.OffsetRange;
import kiosko.simulator.verdict.Finding;
import kiosko.simulator.verdict.Finding.Kind;
import kiosko.spark.row.InternalRows;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.FilterFunction;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

/** Counts records, each once however many checks catch it, and keeps the first few of each kind. */
final class Findings implements Serializable {
  private static final Comparator<Finding> BY_POSITION =
      comparingInt(Finding::partition).thenComparingLong(Finding::offset);

  /** What is wrong with a row. */
  interface Describer extends Serializable {
    Finding of(InternalRow row);
  }

  private final Table<Kind, Integer, Roaring64NavigableMap> offsets = HashBasedTable.create();
  private final Map<Kind, List<Finding>> examples = new EnumMap<>(Kind.class);

  void add(Finding finding) {
    offsetsOf(finding.kind(), finding.partition()).addLong(finding.offset());
    keepIfAmongFirst(finding);
  }

  @CanIgnoreReturnValue
  Findings addAll(Findings other) {
    for (Kind kind : other.offsets.rowKeySet()) {
      other.offsets.row(kind).forEach((partition, more) -> offsetsOf(kind, partition).or(more));
    }
    other.examples().forEach(this::keepIfAmongFirst);
    return this;
  }

  /** One finding for each row. The tasks collect them, so the rows never reach the driver. */
  static Findings in(Dataset<Row> offenders, Describer describe) {
    return InternalRows.runTasks(
            offenders,
            rows -> {
              Findings findings = new Findings();
              rows.forEachRemaining(row -> findings.add(describe.of(row)));
              return findings;
            })
        .stream()
        .reduce(new Findings(), Findings::addAll);
  }

  /** The rows of a table that have a finding of this kind. */
  Dataset<Row> rowsOf(Kind kind, Dataset<Row> table, JavaSparkContext context) {
    Broadcast<Findings> found = context.broadcast(this);
    FilterFunction<Row> has =
        row -> found.value().contains(kind, row.getAs(PARTITION), row.getAs(OFFSET));
    return table.na().drop(new String[] {PARTITION, OFFSET}).filter(has);
  }

  long count(Kind kind) {
    return offsets.row(kind).values().stream().mapToLong(found -> found.getLongCardinality()).sum();
  }

  boolean contains(Kind kind, int partition, long offset) {
    Roaring64NavigableMap found = offsets.get(kind, partition);
    return found != null && found.contains(offset);
  }

  /** The block of each finding of this kind. */
  void forEach(Kind kind, Consumer<Block.Key> action) {
    offsets
        .row(kind)
        .forEach(
            (partition, found) ->
                found.forEach((long offset) -> action.accept(Block.Key.of(partition, offset))));
  }

  /** In each partition, the range from the first finding of this kind to the last. */
  List<OffsetRange> spans(Kind kind) {
    return offsets.row(kind).entrySet().stream()
        .map(in -> new OffsetRange(in.getKey(), in.getValue().first(), in.getValue().last() + 1))
        .toList();
  }

  List<Finding> examples() {
    return examples.values().stream().flatMap(List::stream).toList();
  }

  private Roaring64NavigableMap offsetsOf(Kind kind, int partition) {
    return offsets.row(kind).computeIfAbsent(partition, unused -> new Roaring64NavigableMap());
  }

  private void keepIfAmongFirst(Finding finding) {
    List<Finding> kept = examples.computeIfAbsent(finding.kind(), unused -> new ArrayList<>());
    int place = -1 - Collections.binarySearch(kept, finding, BY_POSITION);
    if (place >= 0) {
      kept.add(place, finding);
      kept.subList(Math.min(Finding.MAX_EXAMPLES, kept.size()), kept.size()).clear();
    }
  }
}
