package kiosko.job.correct;

import static java.util.stream.Collectors.toMap;
import static kiosko.core.failure.Setting.WHERE;
import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.format;
import static kiosko.spark.row.SparkTypes.column;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.not;
import static org.apache.spark.sql.functions.when;

import com.google.common.collect.Lists;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import kiosko.core.failure.RefusedException;
import kiosko.core.text.Names;
import kiosko.schemas.outcome.Counts;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.registry.SchemaRegistry;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;
import kiosko.spark.session.Shared;
import kiosko.tables.commit.Columns;
import kiosko.tables.commit.CommittedState;
import kiosko.tables.commit.Table;
import kiosko.tables.correction.Correction;
import kiosko.tables.correction.Corrector;
import kiosko.tables.correction.ErasedOrders;
import kiosko.tables.correction.Erasures;
import kiosko.tables.correction.FileRewriter;
import kiosko.tables.correction.Selection;
import kiosko.tables.delta.TableChange;
import kiosko.tables.delta.TableFiles;
import kiosko.tables.snapshot.DimensionSnapshot;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/**
 * Removes some orders, or only some of their columns, from every file of the tables. An order goes
 * with all of its versions and rejects. Nothing is written before {@link #apply}.
 */
public final class Erasure {
  /**
   * What to erase.
   *
   * @param columns empty to remove the orders
   * @param mayBeAll whether it is no mistake if that is every order
   * @param clientProperties Kafka's, for the registry's settings
   */
  public record Request(
      String where, List<String> columns, boolean mayBeAll, Map<String, String> clientProperties) {}

  /**
   * What it would do.
   *
   * @param records the orders' records in both tables, and their rows in {@code enriched}
   * @param columns those to blank, with all that are computed from them; empty if the orders go
   * @param unsearched the unreadable rejects that stay, if the condition has no value to search
   *     their bytes for
   * @param olderRows those that cannot be searched, being older than a column of the condition
   */
  public record Plan(
      Pipeline pipeline,
      String topic,
      long orders,
      Counts records,
      List<String> columns,
      long unsearched,
      long olderRows) {}

  private record Found(Plan plan, Selection enriched, Selection rejected, ErasedOrders erased) {}

  private final StoppedTables tables;
  private final Found found;

  public Erasure(StoppedTables tables, Request request) throws IOException {
    this.tables = tables;
    this.found = tables.explaining(() -> search(tables, request));
  }

  public Plan plan() {
    return found.plan;
  }

  /** Returns its entry in the log. */
  public Correction apply() throws IOException {
    return tables.explaining(this::commit);
  }

  private static Found search(StoppedTables tables, Request request) {
    Set<String> columns = withDependents(tables, request.columns);
    SparkSession spark = tables.newSession();
    Pipeline pipeline = tables.snapshot.pipeline();
    CommittedState state = tables.committer.state();
    SchemaRegistry registry = registryOf(pipeline, state, request);
    ErasureSearch search =
        new ErasureSearch(
            tables, spark, tables.condition(request.where, tables.snapshot), registry);
    GainedColumns gained = new GainedColumns(search.condition().columnsRead(), tables);
    long olderRows = gained.countOlderRows(spark);
    if (olderRows > 0) {
      tables.progress.accept(
          format(
              "%s cannot search the %s stored before the pipeline had %s. Erase such orders by their ids; for a joined or derived column, restate them first.",
              WHERE, counted(olderRows, "row"), String.join(" and ", gained.names())));
    }
    ErasedOrders before = tables.corrector.log().erased();
    ErasedOrders none =
        ErasedOrders.none(
            before.size() > 0 ? before.salt() : tables.out.storage().random().nextLong());

    List<ErasureSearch.Order> orders =
        search.orders(new Erasures(new Shared<>(spark, none), tables.snapshot, null), gained);
    List<ErasedOrders.Hash> ids = Lists.transform(orders, ErasureSearch.Order::hash);
    Shared<ErasedOrders> hashes = new Shared<>(spark, none.plus(ids, Set.of()));
    // A reject may be in a format that only an earlier pipeline reads.
    List<Erasures> underEachPipeline =
        tables.snapshots.onePerPipeline(tables.snapshot.version()).stream()
            .filter(each -> canReadIds(each.pipeline(), pipeline))
            .map(each -> new Erasures(hashes, each, registryOf(each.pipeline(), state, request)))
            .toList();
    Erasures these = underEachPipeline.get(0);
    Selection rows =
        Selection.of(
            Selection.read(
                    spark,
                    tables.committer.files(Table.ENRICHED),
                    Columns.enriched(tables.snapshot))
                .where(these.kind().equalTo(ErasedOrders.REMOVED)));
    ErasureSearch.Rejects rejects = search.rejects(underEachPipeline, orders);
    tables.requireMeant(rows.rows() + rejects.rows().rows() > 0, rows.rows(), request.mayBeAll);

    ErasedOrders after =
        (before.size() > 0 ? before : none).plus(ids, columns).plus(rejects.malformed(), Set.of());
    ErasureSearch.requireRoom(after.size());
    Counts records =
        Counts.of(rows.records().size(), rejects.reasons()::count).with(0, rows.rows());
    return new Found(
        new Plan(
            pipeline,
            state.consumed().topic(),
            orders.size(),
            records,
            List.copyOf(columns),
            search.onBytes().isPresent() ? 0 : rejects.unreadableKept().sum(),
            olderRows),
        rows,
        rejects.rows(),
        after);
  }

  /** The id could change while nothing was enriched, and another registry may no longer exist. */
  private static boolean canReadIds(Pipeline earlier, Pipeline today) {
    return typesOfId(earlier).equals(typesOfId(today))
        && (earlier.registry() == null || earlier.registry().equals(today.registry()));
  }

  private static Map<String, ValueType> typesOfId(Pipeline pipeline) {
    return pipeline.idFields().stream().collect(toMap(Field::name, Field::type));
  }

  /** Only rejects are stored undecoded. */
  private static @Nullable SchemaRegistry registryOf(
      Pipeline pipeline, CommittedState state, Request request) {
    return state.counts().rejected() == 0
        ? null
        : SchemaRegistry.of(pipeline, state.consumed().topic(), request.clientProperties)
            .orElse(null);
  }

  /**
   * Under every pipeline that the tables have had, since a restatement may change an expression.
   */
  private static Set<String> withDependents(StoppedTables tables, List<String> asked) {
    Pipeline pipeline = tables.snapshot.pipeline();
    List<String> needed = new ArrayList<>(pipeline.idAndVersion());
    needed.addAll(pipeline.hasVersions() ? List.of(Pipeline.DELETED) : List.of());
    needed.addAll(pipeline.hasItems() ? List.of(Pipeline.ITEM_INDEX) : List.of());
    List<String> known = Field.names(tables.snapshot.columns());
    Set<String> names = new TreeSet<>();
    for (String name : Lists.transform(asked, Names::normalize)) {
      if (needed.contains(name)) {
        throw new RefusedException(
            "Cannot blank %s, which tells the rows apart. Remove the whole orders instead.", name);
      }
      if (!known.contains(name)) {
        throw new RefusedException(
            "Cannot blank %s: the pipeline has no such column. %s",
            name, Names.suggest(name, known));
      }
      names.add(name);
    }
    if (!names.isEmpty()) {
      // Refuses a pipeline that has a column with the name of one that blanking adds.
      DimensionSnapshot unused = tables.snapshot.corrected();
      List<DimensionSnapshot> pipelines =
          tables.snapshots.onePerPipeline(tables.snapshot.version());
      for (int size = 0; size < names.size(); ) {
        size = names.size();
        pipelines.forEach(each -> names.addAll(each.withDependents(names)));
      }
      names.retainAll(known);
    }
    return names;
  }

  private Correction commit() throws IOException {
    Plan plan = found.plan;
    CommittedState before = tables.committer.state();
    long sequence = tables.committer.nextSequence();
    SparkSession spark = tables.newSession();
    TableFiles enriched = tables.committer.files(Table.ENRICHED);
    DimensionSnapshot snapshot =
        plan.columns.isEmpty() || tables.snapshot.isCorrected()
            ? tables.snapshot
            : storeCorrected();
    FileRewriter rewriter =
        new FileRewriter(spark, Columns.enrichedLayout(tables.out, snapshot), plan.pipeline.id());
    FileRewriter.Result written =
        plan.columns.isEmpty()
            ? new FileRewriter.Result(rewriter.remove(enriched, found.enriched, sequence), sequence)
            : rewriter.update(enriched, found.enriched, sequence, this::blank);
    TableChange toRejected =
        new FileRewriter(spark, Columns.rejectedLayout(tables.out), List.of())
            .remove(tables.committer.files(Table.REJECTED), found.rejected, sequence);
    Counts removed = plan.columns.isEmpty() ? plan.records : Counts.of(0, plan.records::of);
    Correction correction =
        new Correction(
            Correction.Kind.ERASE,
            written.sequence(),
            tables.out.storage().time().millis(),
            plan.records.rows(),
            plan.records.rejected(),
            plan.columns);
    tables.corrector.commit(
        correction,
        new Corrector.Change(
            toRejected,
            written
                .change()
                .withColumns(
                    snapshot.version() == tables.snapshot.version()
                        ? null
                        : Columns.enriched(snapshot)),
            before
                .withDimensions(snapshot.version(), before.retry())
                .with(
                    before
                        .counts()
                        .minus(removed)
                        .withErased(before.counts().erased() + removed.records())),
            found.erased));
    tables.purge();
    return correction;
  }

  private DimensionSnapshot storeCorrected() throws IOException {
    DimensionSnapshot stored = tables.snapshots.read(tables.snapshot.version());
    return tables.snapshots.writeAfter(stored, stored.corrected());
  }

  /** As restated rows, so that the followers take them. */
  private Dataset<Row> blank(Dataset<Row> rows, Column isSelected, long sequence) {
    Map<String, Column> values = new HashMap<>();
    found.plan.columns.forEach(name -> values.put(name, when(not(isSelected), column(name))));
    values.put(
        Columns.RESTATED_SEQUENCE,
        when(isSelected, sequence).otherwise(col(Columns.RESTATED_SEQUENCE)));
    return rows.withColumns(values);
  }
}
