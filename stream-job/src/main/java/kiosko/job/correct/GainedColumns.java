package kiosko.job.correct;

import static org.apache.spark.sql.functions.col;

import com.google.common.collect.Range;
import com.google.common.collect.Sets;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import kiosko.schemas.value.Field;
import kiosko.spark.row.SparkTypes;
import kiosko.tables.commit.Columns;
import kiosko.tables.commit.Table;
import kiosko.tables.snapshot.DimensionSnapshot;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.SparkSession;

/** Those of a condition's columns that the pipeline has not always had. */
final class GainedColumns {
  private final StoppedTables tables;
  // For each, whether a row is from before it.
  private final Map<String, Column> predates = new TreeMap<>();

  GainedColumns(Set<String> read, StoppedTables tables) {
    this.tables = tables;
    DimensionSnapshot today = tables.snapshot;
    Set<String> fields = Set.copyOf(Field.names(today.pipeline().fields()));
    for (Range<Integer> span : tables.snapshots.spans(1, today.version())) {
      int version = span.upperEndpoint();
      Set<String> lacking = new HashSet<>(Field.names(today.columns()));
      Field.names(tables.snapshots.readWithoutRows(version).columns()).forEach(lacking::remove);
      // A restatement fills in a column, unless it needs a field that the row was stored without.
      Set<String> neverFilled = today.withDependents(Sets.intersection(lacking, fields));
      for (String name : Sets.intersection(lacking, read)) {
        Column storedUnder =
            neverFilled.contains(name)
                ? Columns.versionOfFields(today.isCorrected())
                : col(Columns.DIMENSIONS_VERSION);
        predates.merge(name, storedUnder.leq(version), Column::or);
      }
    }
  }

  Set<String> names() {
    return predates.keySet();
  }

  /** The rows that are null in one of them, for being older than it. */
  long countOlderRows(SparkSession spark) {
    return predates.entrySet().stream()
        .map(each -> each.getValue().and(SparkTypes.column(each.getKey()).isNull()))
        .reduce(Column::or)
        .map(
            isOlder ->
                tables
                    .committer
                    .files(Table.ENRICHED)
                    .read(spark, Columns.enriched(tables.snapshot))
                    .where(isOlder)
                    .count())
        .orElse(0L);
  }
}
