package kiosko.audit.finding;

import static java.util.Comparator.comparingInt;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import kiosko.core.kafka.OffsetRange;
import kiosko.simulator.verdict.Finding;
import kiosko.simulator.verdict.Finding.Kind;
import org.apache.spark.api.java.function.Function;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

/** Counts records, each once however many checks catch it, and keeps the first few of each kind. */
public final class Findings implements Serializable {
  private static final int EXAMPLES = 5;

  private record Group(Kind kind, int partition) implements Serializable {}

  private final Map<Group, Roaring64NavigableMap> offsets = new HashMap<>();
  private final Map<Kind, List<Finding>> examples = new EnumMap<>(Kind.class);

  public void add(Finding finding) {
    offsets
        .computeIfAbsent(
            new Group(finding.kind(), finding.partition()), unused -> new Roaring64NavigableMap())
        .addLong(finding.offset());
    keepIfAmongFirst(finding);
  }

  public Findings addAll(Findings other) {
    other.offsets.forEach(
        (group, more) ->
            offsets.computeIfAbsent(group, unused -> new Roaring64NavigableMap()).or(more));
    other.examples().forEach(this::keepIfAmongFirst);
    return this;
  }

  /** Collects what {@code check} finds in each row, in the tasks that read them. */
  public static Findings in(Dataset<Row> offenders, Function<Row, Finding> check) {
    return offenders
        .toJavaRDD()
        .mapPartitions(
            rows -> {
              Findings findings = new Findings();
              while (rows.hasNext()) {
                findings.add(check.call(rows.next()));
              }
              return List.of(findings).iterator();
            })
        .fold(new Findings(), Findings::addAll);
  }

  public long count(Kind kind) {
    return offsets.entrySet().stream()
        .filter(entry -> entry.getKey().kind() == kind)
        .mapToLong(entry -> entry.getValue().getLongCardinality())
        .sum();
  }

  public boolean contains(Kind kind, int partition, long offset) {
    Roaring64NavigableMap found = offsets.get(new Group(kind, partition));
    return found != null && found.contains(offset);
  }

  /** In each partition, the range from the first finding of this kind to the last. */
  public List<OffsetRange> spans(Kind kind) {
    return offsets.entrySet().stream()
        .filter(entry -> entry.getKey().kind() == kind)
        .map(
            entry ->
                new OffsetRange(
                    entry.getKey().partition(),
                    entry.getValue().first(),
                    entry.getValue().last() + 1))
        .toList();
  }

  public List<Finding> examples() {
    return examples.values().stream().flatMap(List::stream).toList();
  }

  private void keepIfAmongFirst(Finding finding) {
    List<Finding> kept = examples.computeIfAbsent(finding.kind(), unused -> new ArrayList<>());
    if (kept.stream()
        .noneMatch(
            other ->
                other.partition() == finding.partition() && other.offset() == finding.offset())) {
      kept.add(finding);
      kept.sort(comparingInt(Finding::partition).thenComparingLong(Finding::offset));
      kept.subList(Math.min(EXAMPLES, kept.size()), kept.size()).clear();
    }
  }
}
