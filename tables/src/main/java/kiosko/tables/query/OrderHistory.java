package kiosko.tables.query;

import static java.util.Comparator.comparingLong;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;
import static kiosko.core.text.Text.counted;
import static org.apache.spark.sql.functions.lit;

import com.google.common.collect.Streams;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import kiosko.core.failure.RefusedException;
import kiosko.schemas.outcome.Reason;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.registry.SchemaRegistry;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.wire.IdReader;
import kiosko.schemas.wire.RawRecord;
import kiosko.schemas.wire.TextSearch;
import kiosko.spark.row.InternalRows;
import kiosko.spark.row.SparkTypes;
import kiosko.spark.session.Shared;
import kiosko.spark.session.SparkSettings;
import kiosko.tables.commit.Columns;
import kiosko.tables.commit.RejectedRecord;
import kiosko.tables.correction.CorrectionLog;
import kiosko.tables.correction.ErasedOrders;
import kiosko.tables.correction.Erasures;
import kiosko.tables.storage.OutFolder;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.jspecify.annotations.Nullable;

/**
 * Every stored record of one order, and what became of it.
 *
 * @param columns of an enriched row
 * @param records in the order of their commits
 * @param isRemoved whether an erasure has removed the order; {@code blanked} are the columns that
 *     one took
 */
public record OrderHistory(
    long commitSequence,
    Pipeline pipeline,
    List<String> columns,
    List<Entry> records,
    boolean isRemoved,
    Set<String> blanked) {
  private static final int MAX_ROWS = 100_000;
  private static final int MAX_REJECTS_PER_TASK = 1000;
  private static final int MAX_VALUE_BYTES = 4096;
  private static final String IS_HIGHEST = "is highest";

  /** Where a record is in the topic, and the commit that stored it. */
  public record Place(int partition, long offset, long commitSequence) implements Serializable {}

  /** One record. */
  public sealed interface Entry {
    Place place();
  }

  /** {@code isHighest} if the order has no higher version. */
  public record Enriched(
      Place place, boolean isHighest, boolean isDeletion, List<List<@Nullable Object>> rows)
      implements Entry {}

  /**
   * A row of {@code rejected}.
   *
   * @param isCertain false if its id cannot be read, and its bytes only contain this one
   * @param value the start of it
   */
  @SuppressWarnings("ArrayRecordComponent") // Entries are never compared.
  public record Rejected(
      Place place, Reason reason, String detail, boolean isCertain, byte @Nullable [] value)
      implements Entry, Serializable {}

  /** {@code id} has a text for each field of the pipeline's id. */
  public static OrderHistory of(
      OutFolder out,
      SparkSettings settings,
      Map<String, String> clientProperties,
      List<String> id) {
    QueryTables tables = new QueryTables(out, settings);
    List<Object> typed = parse(id, tables.pipeline);
    SchemaRegistry registry =
        tables.commit.state().counts().rejected() == 0
            ? null
            : SchemaRegistry.of(
                    tables.pipeline, tables.commit.state().consumed().topic(), clientProperties)
                .orElse(null);
    Erasures erasures =
        new Erasures(
            new Shared<>(tables.spark, CorrectionLog.read(out, tables.commit.state()).erased()),
            tables.snapshot,
            null);
    int erasure = erasures.newLookup().of(typed);
    return tables.explaining(
        () ->
            new OrderHistory(
                tables.commit.sequence(),
                tables.pipeline,
                List.of(Columns.enriched(tables.snapshot).fieldNames()),
                Stream.<Entry>concat(enriched(tables, typed), rejected(tables, registry, typed, id))
                    .sorted(
                        comparingLong((Entry entry) -> entry.place().commitSequence())
                            .thenComparingInt(entry -> entry.place().partition())
                            .thenComparingLong(entry -> entry.place().offset()))
                    .toList(),
                erasure == ErasedOrders.REMOVED,
                erasures.blankedBy(erasure)));
  }

  private static List<Object> parse(List<String> texts, Pipeline pipeline) {
    if (texts.size() != pipeline.id().size()) {
      throw new RefusedException(
          "An order's id is %s, so give %s.",
          String.join(", ", pipeline.id()), counted(pipeline.id().size(), "value"));
    }
    try {
      return IdReader.parse(pipeline, texts);
    } catch (BadValueException e) {
      throw new RefusedException(e, "That cannot be an order's id: %s.", e.detail());
    }
  }

  private static Stream<Enriched> enriched(QueryTables tables, List<Object> id) {
    Pipeline pipeline = tables.pipeline;
    Dataset<Row> all = tables.enriched();
    Column isWanted =
        Streams.zip(
                pipeline.id().stream(),
                id.stream(),
                (name, value) -> SparkTypes.column(name).equalTo(value))
            .reduce(Column::and)
            .orElseThrow();
    List<Row> rows =
        InternalRows.collect(
            all.where(isWanted)
                .withColumn(
                    IS_HIGHEST, pipeline.hasVersions() ? tables.isHighestVersion() : lit(true))
                .orderBy(
                    SparkTypes.columns(
                        pipeline.hasItems()
                            ? List.of(Columns.OFFSET, Pipeline.ITEM_INDEX)
                            : List.of(Columns.OFFSET)))
                .limit(MAX_ROWS + 1));
    if (rows.size() > MAX_ROWS) {
      throw new RefusedException(
          "That order has more than %,d rows. Query them with sql.", MAX_ROWS);
    }
    int width = all.columns().length;
    return rows.stream()
        .collect(groupingBy(OrderHistory::placeOf, LinkedHashMap::new, toList()))
        .entrySet()
        .stream()
        .map(
            record ->
                new Enriched(
                    record.getKey(),
                    record.getValue().get(0).getBoolean(width),
                    pipeline.hasVersions()
                        && record.getValue().get(0).<Boolean>getAs(Pipeline.DELETED),
                    record.getValue().stream()
                        .map(row -> Cells.of(row::get, width, pipeline.timezone()))
                        .toList()));
  }

  private static Place placeOf(Row row) {
    return new Place(
        row.<Integer>getAs(Columns.PARTITION),
        row.<Long>getAs(Columns.OFFSET),
        row.<Long>getAs(Columns.SEQUENCE));
  }

  private static Stream<Rejected> rejected(
      QueryTables tables, @Nullable SchemaRegistry registry, List<Object> id, List<String> texts) {
    if (tables.commit.state().counts().rejected() == 0) {
      return Stream.of();
    }
    Pipeline pipeline = tables.pipeline;
    List<TextSearch> parts = texts.stream().map(text -> new TextSearch(List.of(text))).toList();
    return InternalRows.runTasks(
            RejectedRecord.select(
                tables.rejected(), Columns.REASON, Columns.DETAIL, Columns.SEQUENCE),
            rows -> search(rows, new IdReader(pipeline, registry), id, parts))
        .stream()
        .flatMap(List::stream);
  }

  private static List<Rejected> search(
      Iterator<UnsafeRow> rows, IdReader ids, List<Object> id, List<TextSearch> parts) {
    int reason = RejectedRecord.COLUMNS.size();
    List<Rejected> found = new ArrayList<>();
    while (rows.hasNext()) {
      UnsafeRow row = rows.next();
      RawRecord record = RejectedRecord.read(row);
      Optional<List<Object>> own = ids.read(record);
      if (own.map(id::equals).orElseGet(() -> parts.stream().allMatch(part -> part.isIn(record)))) {
        if (found.size() == MAX_REJECTS_PER_TASK) {
          throw new RefusedException(
              "More than %,d rejected records may be of that order. Query them with sql.",
              MAX_REJECTS_PER_TASK);
        }
        byte[] value = record.copyOfValue();
        found.add(
            new Rejected(
                new Place(record.partition(), record.offset(), row.getLong(reason + 2)),
                Reason.labelled(row.getString(reason)),
                row.getString(reason + 1),
                own.isPresent(),
                value == null
                    ? null
                    : Arrays.copyOf(value, Math.min(value.length, MAX_VALUE_BYTES))));
      }
    }
    return found;
  }
}
