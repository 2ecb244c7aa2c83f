package kiosko.job.correct;

import static java.util.stream.Collectors.toMap;
import static kiosko.spark.row.SparkTypes.column;
import static org.apache.spark.sql.functions.coalesce;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.not;
import static org.apache.spark.sql.functions.when;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import kiosko.core.kafka.KafkaConnection;
import kiosko.job.commit.BatchCommitter;
import kiosko.job.dedup.IndexLoader;
import kiosko.job.enrich.DimensionPoller;
import kiosko.job.enrich.Enrichment;
import kiosko.job.enrich.PipelineChange;
import kiosko.job.metrics.JobObserver;
import kiosko.job.source.SourceSettings;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.pipeline.PipelineFile;
import kiosko.schemas.value.Field;
import kiosko.spark.expression.DerivedColumns;
import kiosko.spark.row.InternalRows;
import kiosko.spark.row.OrderRows;
import kiosko.spark.session.Shared;
import kiosko.tables.commit.Columns;
import kiosko.tables.commit.CommittedState;
import kiosko.tables.commit.PendingRetry;
import kiosko.tables.commit.Table;
import kiosko.tables.correction.Correction;
import kiosko.tables.correction.Corrector;
import kiosko.tables.correction.ErasedOrders;
import kiosko.tables.correction.Erasures;
import kiosko.tables.correction.FileRewriter;
import kiosko.tables.correction.Selection;
import kiosko.tables.delta.DataFile;
import kiosko.tables.delta.TableChange;
import kiosko.tables.delta.TableFiles;
import kiosko.tables.snapshot.DimensionSnapshot;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/**
 * Joins and derives stored rows again, from their fields, under today's pipeline. A record is
 * restated whole, and only if one of its values changes. Nothing is written before {@link #apply}.
 */
public final class Restatement {
  // No user's column has a space in its name.
  private static final String STORED = "stored ";
  private static final String IS_ASKED_FOR = "is asked for";

  /**
   * What to restate.
   *
   * @param where null for every row
   * @param mayBeAll whether it is no mistake if that is every row
   * @param kafka for a dimension's topic and the registry
   * @param indexCopies as the job has it
   */
  public record Request(
      PipelineFile pipeline,
      @Nullable String where,
      boolean mayBeAll,
      KafkaConnection kafka,
      Path indexCopies) {}

  private final StoppedTables tables;
  private final Request request;
  private final DimensionSnapshot stored;
  private final DimensionSnapshot wanted;
  private final DimensionSnapshot next;
  private final List<Field> computed;
  private final Enrichment enrichment;
  private final ErasedOrders erased;
  private final Erasures erasures;
  private final Differences differences;

  public Restatement(StoppedTables tables, Request request) throws IOException {
    this.tables = tables;
    this.request = request;
    this.wanted = DimensionSnapshot.load(request.pipeline, request.kafka).corrected();
    this.stored = tables.snapshots.read(tables.snapshot.version()).sharingRowsWith(wanted);
    PipelineChange.requireRestatable(stored, wanted, tables.out);
    this.next = wanted.after(stored);
    this.computed =
        List.copyOf(next.columns().subList(next.pipeline().fields().size(), next.columns().size()));
    SparkSession spark = tables.newSession();
    this.enrichment = new Enrichment(spark, next);
    this.erased = tables.corrector.log().erased();
    this.erasures = new Erasures(new Shared<>(spark, erased), next, null);
    this.differences = tables.explaining(this::compare);
    if (request.where != null) {
      tables.requireMeant(
          differences.comparedRows() > 0, differences.comparedRows(), request.mayBeAll);
    }
  }

  public Differences differences() {
    return differences;
  }

  /** The derived columns whose expression changes, for new rows too. */
  public List<String> changedExpressions() {
    return PipelineChange.changedExpressions(stored, wanted).stream()
        .map(Pipeline.DerivedColumn::name)
        .toList();
  }

  public Pipeline pipeline() {
    return next.pipeline();
  }

  public boolean hasWork() {
    return differences.changedRows() > 0 || !changedExpressions().isEmpty();
  }

  /** Returns its entry in the log. No row may have failed. */
  public Correction apply() throws IOException {
    if (differences.failedRows() > 0) {
      throw new IllegalStateException("Some rows cannot be restated");
    }
    return tables.explaining(this::commit);
  }

  private Differences compare() {
    SparkSession session = enrichment.newSession();
    Column asked =
        request.where == null ? lit(true) : tables.condition(request.where, next).column();
    Dataset<Row> matching = read(session, enriched()).where(asked);
    if (next.pipeline().hasItems() && request.where != null) {
      matching =
          wholeRecords(Selection.of(matching), session)
              .withColumn(IS_ASKED_FOR, asked.eqNullSafe(true));
    } else {
      matching = matching.withColumn(IS_ASKED_FOR, lit(true));
    }
    Column problem = coalesce(col(Enrichment.UNMATCHED), col(DerivedColumns.FAILED));
    List<Column> found =
        new ArrayList<>(
            List.of(
                problem,
                when(problem.isNotNull(), OrderRows.idText(next.pipeline().id())),
                col(IS_ASKED_FOR)));
    for (String name : Field.names(computed)) {
      Column differs = not(valueOf(name).eqNullSafe(column(STORED + name)));
      found.addAll(
          List.of(differs, when(differs, column(STORED + name)), when(differs, valueOf(name))));
    }
    List<Field> columns = computed;
    return InternalRows.runTasks(
            recompute(matching).select(Selection.place(found.toArray(Column[]::new))),
            rows -> Differences.in(rows, columns))
        .stream()
        .reduce(new Differences(columns.size()), Differences::plus);
  }

  private Correction commit() throws IOException {
    DimensionSnapshot snapshot =
        stored.isCorrected() && wanted.hasSameContent(stored)
            ? stored
            : tables.snapshots.writeAfter(stored, wanted);
    SparkSession session = enrichment.newSession();
    Selection whole =
        next.pipeline().hasItems()
            ? Selection.of(wholeRecords(differences.changed, session))
            : differences.changed;
    FileRewriter.Result written =
        new FileRewriter(
                session, Columns.enrichedLayout(tables.out, snapshot), snapshot.pipeline().id())
            .update(
                enriched(),
                whole,
                tables.committer.nextSequence(),
                (rows, isSelected, sequence) -> restate(rows, isSelected, snapshot, sequence));
    CommittedState before = tables.committer.state();
    PendingRetry retry =
        snapshot.version() != stored.version() && snapshot.mayMatchMoreThan(stored)
            ? new PendingRetry(before.counts().unmatched(), before.retry().askedUpTo())
            : before.retry();
    Correction correction =
        new Correction(
            Correction.Kind.RESTATE,
            written.sequence(),
            tables.out.storage().time().millis(),
            whole.rows(),
            0,
            differences.columns().stream().map(Differences.ColumnChange::column).toList());
    tables.corrector.commit(
        correction,
        new Corrector.Change(
            TableChange.NONE,
            written.change().withColumns(Columns.enriched(snapshot)),
            before.withDimensions(snapshot.version(), retry),
            erased));
    if (retry.unmatched() > 0) {
      retryParked(snapshot);
    }
    tables.updateCurrent();
    return correction;
  }

  /** The job would do it when it takes new dimensions, and does at its next start if this fails. */
  private void retryParked(DimensionSnapshot snapshot) throws IOException {
    tables.progress.accept("Retrying the unmatched records with the new dimensions.");
    SparkSession spark = tables.newSession();
    SourceSettings source =
        SourceSettings.of(request.kafka, tables.committer.state().consumed().topic());
    JobObserver observer =
        new JobObserver() {
          @Override
          public void notice(String message) {
            tables.progress.accept(message);
          }
        };
    try (BatchCommitter batches =
        new BatchCommitter(
            spark,
            tables.committer,
            snapshot,
            new IndexLoader(spark, enriched(), snapshot)
                .open(
                    tables.committer,
                    tables.corrector.lock(),
                    snapshot,
                    request.indexCopies,
                    0,
                    tables.progress),
            readsNoBatch -> {},
            source,
            source.registry(snapshot.pipeline()),
            observer,
            tables.out.storage().time())) {
      batches.switchDimensions(new DimensionPoller.Loaded(snapshot, Duration.ZERO, null), false);
      while (batches.isRetrying()) {
        batches.retryMore();
      }
      batches.storeIndex();
    }
  }

  private Dataset<Row> restate(
      Dataset<Row> rows, Column isSelected, DimensionSnapshot snapshot, long sequence) {
    String selected = "is selected";
    Map<String, Column> values = new HashMap<>();
    Field.names(computed).forEach(name -> values.put(name, valueOf(name)));
    values.put(Columns.DIMENSIONS_VERSION, lit(snapshot.version()));
    values.put(Columns.FIRST_DIMENSIONS_VERSION, Columns.versionOfFields(true));
    values.put(Columns.RESTATED_SEQUENCE, lit(sequence));
    List<String> aside = Field.names(computed);
    return recompute(rows.withColumn(selected, isSelected))
        .select(
            Stream.of(rows.columns())
                .map(
                    name ->
                        !values.containsKey(name)
                            ? column(name)
                            : when(col(selected), values.get(name))
                                .otherwise(column(aside.contains(name) ? STORED + name : name))
                                .as(name))
                .toArray(Column[]::new));
  }

  /** The stored values move aside. */
  private Dataset<Row> recompute(Dataset<Row> rows) {
    return enrichment.join(
        rows.withColumnsRenamed(
            computed.stream().collect(toMap(Field::name, field -> STORED + field.name()))),
        erasures::mustMatch);
  }

  private Column valueOf(String name) {
    return when(not(erasures.blanksAny(List.of(name))), column(name));
  }

  /** Kiosko keeps a record's items in one file, though another tool's compaction may not. */
  private Dataset<Row> wholeRecords(Selection some, SparkSession session) {
    boolean allAreOwn =
        enriched().files().stream().allMatch(file -> DataFile.sequenceIn(file.path()).isPresent());
    return read(session, allAreOwn ? some.filesIn(enriched()) : enriched())
        .where(some.records().asCondition(session));
  }

  private Dataset<Row> read(SparkSession session, TableFiles files) {
    return Selection.read(session, files, Columns.enriched(next));
  }

  private TableFiles enriched() {
    return tables.committer.files(Table.ENRICHED);
  }
}
