package kiosko.audit.ledger;

import static kiosko.schemas.text.Text.format;
import static org.apache.spark.sql.functions.coalesce;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.struct;
import static org.apache.spark.sql.functions.when;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import kiosko.audit.finding.Finding;
import kiosko.audit.finding.Finding.Kind;
import kiosko.audit.recompute.Lookup;
import kiosko.audit.recompute.Rules;
import kiosko.schemas.dimension.LoadedPipeline;
import kiosko.schemas.pipeline.Pipeline.DerivedColumn;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;
import kiosko.tables.ledger.Columns;
import kiosko.tables.snapshot.Snapshot;
import kiosko.tables.spark.Catalyst;
import kiosko.tables.spark.DerivedColumns;
import kiosko.tables.spark.SparkTypes;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;

/**
 * Hashes each enriched row's fields, to be compared with the topic, and computes the rest of the
 * row again from those fields.
 */
final class EnrichedScan implements Serializable {
  private final Broadcast<Rules> rules;
  private final Scope scope;
  private final long lastSequence;

  private EnrichedScan(Broadcast<Rules> rules, Scope scope, long lastSequence) {
    this.rules = rules;
    this.scope = scope;
    this.lastSequence = lastSequence;
  }

  /** {@code rows} are those that name the snapshot of {@code rules}. */
  static JavaRDD<Tally> of(
      Dataset<Row> rows, Broadcast<Rules> rules, Scope scope, long lastSequence) {
    Snapshot snapshot = rules.value().snapshot();
    List<Column> columns =
        new ArrayList<>(
            List.of(SparkTypes.columns(Field.names(snapshot.loaded().joinedColumns()))));
    columns.addAll(List.of(SparkTypes.columns(LoadedPipeline.RESERVED)));
    columns.add(firstWrongDerivedColumn(snapshot, rows.columns()));
    EnrichedScan scan = new EnrichedScan(rules, scope, lastSequence);
    return Catalyst.internalRows(rows.select(columns.toArray(Column[]::new)))
        .mapPartitions(part -> List.of(scan.tally(part)).iterator());
  }

  /** Each is computed from the stored columns before it, which have their own checks. */
  private static Column firstWrongDerivedColumn(Snapshot snapshot, String[] tableColumns) {
    Column wrong = lit(null).cast(DataTypes.StringType);
    List<DerivedColumn> derived = snapshot.pipeline().derived();
    for (int i = 0; i < derived.size(); i++) {
      String name = derived.get(i).name();
      Column stored = struct(SparkTypes.column(name).as("value"));
      wrong =
          coalesce(
              wrong,
              when(
                  functions.not(
                      DerivedColumns.attempt(derived.get(i), snapshot.derived().get(i))
                          .eqNullSafe(stored)),
                  name));
    }
    List<String> known = List.of(Columns.enriched(snapshot).fieldNames());
    for (String addedLater :
        Stream.of(tableColumns).filter(name -> !known.contains(name)).toList()) {
      wrong = coalesce(wrong, when(SparkTypes.column(addedLater).isNotNull(), addedLater));
    }
    return wrong;
  }

  private Tally tally(Iterator<UnsafeRow> rows) {
    Snapshot snapshot = rules.value().snapshot();
    List<Lookup> lookups = rules.value().lookups();
    Field[] columns = snapshot.loaded().joinedColumns().toArray(Field[]::new);
    int fields = snapshot.pipeline().fields().size();
    int width = columns.length;
    @Nullable Object[] expected = new Object[width];
    Tally tally = new Tally();
    while (rows.hasNext()) {
      UnsafeRow row = rows.next();
      int partition = row.getInt(width);
      long offset = row.getLong(width + 1);
      if (!scope.includes(partition, offset)) {
        continue;
      }
      for (int i = 0; i < fields; i++) {
        expected[i] = SparkTypes.get(row, i, columns[i].type());
      }
      tally.countEnriched();
      tally.addRow(
          partition, offset, snapshot.version(), RowHash.ofOrder(offset, expected, fields), scope);
      String problem =
          Lookup.joinAll(lookups, expected)
              ? problemIn(row, expected, columns, fields)
              : "is enriched, but matches no dimension row";
      if (problem == null
          && (row.isNullAt(width)
              || row.isNullAt(width + 1)
              || row.getInt(width + 2) != snapshot.version()
              || row.getLong(width + 3) < 1
              || row.getLong(width + 3) > lastSequence)) {
        problem = "names a position, snapshot or commit that does not exist";
      }
      if (problem != null) {
        tally
            .findings()
            .add(new Finding(Kind.WRONG, partition, offset, rules.value().idOf(expected), problem));
      }
    }
    return tally.compressed();
  }

  private static @Nullable String problemIn(
      UnsafeRow row, @Nullable Object[] expected, Field[] columns, int fields) {
    for (int i = fields; i < columns.length; i++) {
      ValueType type = columns[i].type();
      if (!Objects.equals(expected[i], SparkTypes.get(row, i, type))) {
        return format(
            "has %s %s, not %s",
            columns[i].name(),
            SparkTypes.text(row, i, type),
            SparkTypes.text(new GenericInternalRow(expected), i, type));
      }
    }
    int wrongDerived = columns.length + LoadedPipeline.RESERVED.size();
    return row.isNullAt(wrongDerived)
        ? null
        : "has a " + row.getString(wrongDerived) + " that its other columns do not give";
  }
}
