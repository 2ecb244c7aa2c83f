package kiosko.job.correct;

import static kiosko.core.failure.Setting.WHERE;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.struct;

import com.google.common.collect.EnumMultiset;
import com.google.common.collect.Iterators;
import com.google.common.collect.Multiset;
import com.google.common.collect.ObjectArrays;
import com.google.common.collect.Streams;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;
import kiosko.core.failure.RefusedException;
import kiosko.job.enrich.Enrichment;
import kiosko.job.source.decode.TaskChunk;
import kiosko.schemas.outcome.Counts;
import kiosko.schemas.outcome.Reason;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.registry.SchemaRegistry;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;
import kiosko.schemas.wire.IdReader;
import kiosko.schemas.wire.RawRecord;
import kiosko.schemas.wire.TextSearch;
import kiosko.spark.query.RowCondition;
import kiosko.spark.row.InternalRows;
import kiosko.spark.row.OrderRows;
import kiosko.spark.row.SparkTypes;
import kiosko.tables.commit.Columns;
import kiosko.tables.commit.RejectedRecord;
import kiosko.tables.commit.Table;
import kiosko.tables.correction.ErasedOrders;
import kiosko.tables.correction.ErasedOrders.Hash;
import kiosko.tables.correction.ErasureLookup;
import kiosko.tables.correction.Erasures;
import kiosko.tables.correction.Selection;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.jspecify.annotations.Nullable;

/** Finds the orders that a condition means, and their records in {@code rejected}. */
record ErasureSearch(
    StoppedTables tables,
    SparkSession spark,
    RowCondition condition,
    @Nullable SchemaRegistry registry) {
  /** An order, by the hash and the text of its id. */
  record Order(Hash hash, String text) implements Serializable {}

  /** {@code malformed} has the hashes of those records' bytes. */
  record Rejects(
      Selection rows, Multiset<Reason> reasons, List<Hash> malformed, LongAdder unreadableKept)
      implements Serializable {
    Rejects() {
      this(new Selection(), EnumMultiset.create(Reason.class), new ArrayList<>(), new LongAdder());
    }

    Rejects plus(Rejects other) {
      rows.addAll(other.rows);
      reasons.addAll(other.reasons);
      malformed.addAll(other.malformed);
      unreadableKept.add(other.unreadableKept.sum());
      return this;
    }
  }

  /** Those of which the condition holds for some row, or would for a rejected record's. */
  List<Order> orders(Erasures hashing, GainedColumns gained) {
    Counts counts = tables.committer.state().counts();
    Column[] id = SparkTypes.columns(hashing.id());
    Dataset<Row> ids =
        tables
            .committer
            .files(Table.ENRICHED)
            .read(spark, Columns.enriched(tables.snapshot))
            .where(condition.column())
            .select(id);
    // A duplicate adds nothing to its original's row, unless that lacks a column.
    boolean withDuplicates = !gained.names().isEmpty();
    if (counts.rejected() > (withDuplicates ? 0 : counts.duplicate())) {
      ids =
          ids.union(
              rejectedOrders(withDuplicates).where(condition.column()).select(id).na().drop());
    }
    List<String> needed =
        Stream.concat(hashing.id().stream(), condition.columnsRead().stream()).distinct().toList();
    List<Field> fields =
        tables.snapshot.pipeline().fields().stream()
            .filter(field -> !field.isOfItem() && needed.contains(field.name()))
            .toList();
    if (counts.malformed() > 0 && fields.size() == needed.size()) {
      ids = ids.union(readableInMalformed(fields).where(condition.column()).select(id));
    }
    int width = id.length;
    List<Order> orders =
        InternalRows.runTasks(
                ids.distinct()
                    .limit(ErasedOrders.MAX_ORDERS + 1)
                    .select(ObjectArrays.concat(id, OrderRows.idText(hashing.id()))),
                rows -> {
                  ErasureLookup lookup = hashing.newLookup();
                  List<Order> found = new ArrayList<>();
                  rows.forEachRemaining(
                      row -> found.add(new Order(lookup.hashOf(row), row.getString(width))));
                  return found;
                })
            .stream()
            .flatMap(List::stream)
            .toList();
    requireRoom(orders.size());
    return orders;
  }

  static void requireRoom(long orders) {
    if (orders > ErasedOrders.MAX_ORDERS) {
      throw new RefusedException(
          "With this %s, more than %,d orders would be erased, which is the limit for one set of tables. Nothing was changed.",
          WHERE, ErasedOrders.MAX_ORDERS);
    }
  }

  /**
   * Those of these orders, and the unreadable ones whose bytes contain their ids or the condition's
   * values.
   */
  Rejects rejects(List<Erasures> newestFirst, List<Order> orders) {
    Pipeline pipeline = tables.snapshot.pipeline();
    TextSearch ids =
        new TextSearch(
            pipeline.id().size() > 1 ? List.of() : orders.stream().map(Order::text).toList());
    // A number turns up by chance, so it counts only in a record that has no id to go by.
    boolean isText = pipeline.idFields().get(0).type().equals(ValueType.STRING);
    RowCondition.RecordTest values = onBytes().orElse(record -> false);
    Dataset<Row> rejected =
        Selection.read(spark, tables.committer.files(Table.REJECTED), Columns.REJECTED)
            .select(
                Selection.place(
                    col(Columns.REASON), struct(SparkTypes.columns(RejectedRecord.COLUMNS))));
    return InternalRows.runTasks(
            rejected,
            rows -> {
              List<ErasureLookup> lookups = newestFirst.stream().map(Erasures::newLookup).toList();
              return search(
                  rows,
                  lookups,
                  record ->
                      values.test(record)
                          || (ids.isIn(record)
                              && (isText
                                  || lookups.stream()
                                      .allMatch(lookup -> lookup.idOf(record).isEmpty()))));
            })
        .stream()
        .reduce(new Rejects(), Rejects::plus);
  }

  private static Rejects search(
      Iterator<UnsafeRow> rows, List<ErasureLookup> lookups, RowCondition.RecordTest mentions) {
    Rejects found = new Rejects();
    while (rows.hasNext()) {
      InternalRow row = rows.next();
      Reason reason = Reason.labelled(row.getString(Selection.WIDTH));
      RawRecord record =
          RejectedRecord.read(row.getStruct(Selection.WIDTH + 1, RejectedRecord.COLUMNS.size()));
      ErasureLookup newest = lookups.get(0);
      Optional<List<Object>> id = newest.idOf(record);
      boolean isUnreadable = reason == Reason.MALFORMED || id.isEmpty();
      if (newest.covers(record, id)
          || lookups.stream().skip(1).anyMatch(lookup -> lookup.covers(record))
          || (isUnreadable && mentions.test(record))) {
        found.rows.add(row);
        found.reasons.add(reason);
        if (isUnreadable) {
          found.malformed.add(newest.hashOf(record));
        }
      } else if (isUnreadable) {
        found.unreadableKept.increment();
      }
    }
    return found;
  }

  /** Whether the condition has values to look for in a record that cannot be decoded. */
  Optional<RowCondition.RecordTest> onBytes() {
    return condition.onBytes(Set.copyOf(Field.names(tables.snapshot.pipeline().fields())));
  }

  /** Of the records whose fault is in some other field. */
  private Dataset<Row> readableInMalformed(List<Field> fields) {
    Pipeline pipeline = tables.snapshot.pipeline();
    SchemaRegistry schemas = registry;
    JavaRDD<InternalRow> rows =
        InternalRows.of(stored(col(Columns.REASON).equalTo(Reason.MALFORMED.label())))
            .mapPartitions(
                part -> {
                  IdReader reader = new IdReader(pipeline, Field.names(fields), schemas);
                  return Streams.stream(part)
                      .flatMap(row -> reader.read(RejectedRecord.read(row)).stream())
                      .<InternalRow>map(
                          values ->
                              new GenericInternalRow(
                                  Streams.zip(
                                          fields.stream(),
                                          values.stream(),
                                          (field, value) ->
                                              SparkTypes.internal(field.type(), value))
                                      .toArray()))
                      .iterator();
                });
    return InternalRows.toDataset(spark, rows, SparkTypes.struct(fields));
  }

  private Dataset<Row> stored(Column ofReason) {
    return RejectedRecord.select(
        tables.committer.files(Table.REJECTED).read(spark, Columns.REJECTED).where(ofReason));
  }

  /** With the columns of {@code enriched}, as far as they can be had. */
  private Dataset<Row> rejectedOrders(boolean withDuplicates) {
    TaskChunk chunk = new TaskChunk(tables.snapshot.pipeline(), registry);
    Dataset<Row> stored =
        stored(col(Columns.REASON).notEqual(Reason.DUPLICATE.label()).or(lit(withDuplicates)));
    Dataset<Row> rows =
        new Enrichment(spark, tables.snapshots.read(tables.snapshot.version()))
            .join(
                InternalRows.toDataset(
                    spark,
                    InternalRows.of(stored)
                        .mapPartitions(
                            part -> chunk.rowsOf(Iterators.transform(part, RejectedRecord::read))),
                    chunk.schema()),
                dimension -> lit(false));
    for (Field own : tables.snapshot.ownColumns()) {
      if (!List.of(rows.columns()).contains(own.name())) {
        rows = rows.withColumn(own.name(), lit(null).cast(SparkTypes.of(own.type())));
      }
    }
    return rows;
  }
}
