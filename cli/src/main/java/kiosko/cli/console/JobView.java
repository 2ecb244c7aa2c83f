package kiosko.cli.console;

import static java.util.Objects.requireNonNull;
import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.format;
import static kiosko.core.text.Text.grouped;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import kiosko.cli.output.Figures;
import kiosko.cli.output.TextTable;
import kiosko.core.kafka.TopicState;
import kiosko.inputs.dimension.DimensionHealth;
import kiosko.job.metrics.BatchPreview;
import kiosko.job.metrics.CommitReport;
import kiosko.job.metrics.Diagnosis;
import kiosko.job.metrics.JobCondition;
import kiosko.job.metrics.JobObserver;
import kiosko.schemas.outcome.Counts;
import kiosko.schemas.pipeline.Publication;
import kiosko.spark.plan.PlanNode;
import kiosko.tables.commit.CommitRecord;
import kiosko.tables.commit.Table;
import kiosko.tables.current.CurrentPosition;
import kiosko.tables.publish.PublisherPosition;
import kiosko.tables.snapshot.DimensionSnapshot;
import kiosko.tables.storage.JobWait;
import kiosko.tables.storage.OutFolder;
import org.jspecify.annotations.Nullable;

/** The job as it runs, for a terminal of 80 columns and 24 lines. */
public final class JobView implements JobObserver {
  private static final int MAX_LINES = 23;
  private static final int RATES_SHOWN = 24;
  private static final int GROUPS_SHOWN = 5;
  private static final Duration IDLE = Duration.ofSeconds(5);

  private final Console console;
  private final String title;
  private final String logFile;
  private final List<String> watching;
  private final Deque<Double> rates = new ArrayDeque<>();

  private String webUi = "starting";
  private String plan = "waiting for the first batch";
  private @Nullable CommitRecord record;
  private @Nullable CommitReport lastCommit;
  private @Nullable TopicState topic;
  private @Nullable CurrentPosition current;
  private @Nullable PublisherPosition published;
  private Optional<String> outputTopic = Optional.empty();
  private boolean isPublishingFailing;
  private List<DimensionHealth> dimensions = List.of();
  private Optional<String> groupName = Optional.empty();
  private Optional<JobWait> waiting = Optional.empty();
  private boolean conflictsAllowed;
  private boolean warnedOfConflicts;
  private BatchPreview preview = BatchPreview.NOTHING;
  private long lastCommitNanos = System.nanoTime();

  /** {@code watching} says where else the job shows itself. */
  public JobView(
      Console console, String topic, OutFolder out, Path logFile, List<String> watching) {
    this.watching = watching;
    this.console = console;
    this.title = "Kiosko    " + topic + " → " + Figures.path(out);
    this.logFile = Figures.path(logFile);
  }

  @Override
  public synchronized void sparkStarted(Optional<String> address) {
    webUi = address.orElse("off");
    console.plain("Spark UI " + webUi + ", log " + logFile);
    watching.forEach(console::plain);
  }

  @Override
  public synchronized void conditionChanged(JobCondition condition) {
    waiting = condition.waiting();
  }

  @Override
  public synchronized void resumed(CommitRecord last, DimensionSnapshot snapshot) {
    if (record == null && last.sequence() > 0) {
      console.plain(
          format(
              "Resuming after commit %d, with %s enriched.",
              last.sequence(),
              counted(
                  last.state().counts().enriched(),
                  snapshot.pipeline().hasVersions() ? "order version" : "order")));
    }
    record = last;
    groupName = BatchPreview.Shown.of(snapshot).groupName();
    conflictsAllowed = snapshot.pipeline().keepFirst();
    outputTopic = Optional.ofNullable(snapshot.pipeline().publish()).map(Publication::topic);
    lastCommitNanos = System.nanoTime();
  }

  @Override
  public synchronized void planned(PlanNode executed, long bytesShuffled) {
    int joins = executed.all(PlanNode.Kind.JOIN).size();
    plan = counted(joins, "broadcast join") + ", " + Figures.bytes(bytesShuffled) + " shuffled";
  }

  @Override
  public synchronized void topicSeen(TopicState state) {
    topic = state;
  }

  @Override
  public synchronized void committed(CommitReport commit) {
    record = commit.record();
    lastCommit = commit;
    preview = preview.plus(commit.preview());
    long now = System.nanoTime();
    rates.add(commit.counts().records() * 1e9 / (now - lastCommitNanos));
    lastCommitNanos = now;
    if (rates.size() > RATES_SHOWN) {
      rates.remove();
    }
    Counts counts = commit.counts();
    String line =
        format(
            "%,d %s, %s, %s%s",
            counts.records(),
            commit.retry() ? "retried" : "in",
            Figures.enriched(counts),
            (counts.filtered() == 0 ? "" : grouped(counts.filtered()) + " filtered, ")
                + (counts.erased() == 0 ? "" : grouped(counts.erased()) + " erased, "),
            counts.rejected() == 0 ? "0 rejected" : Figures.rejects(counts));
    String label = format("commit %d", record.sequence());
    if (commit.retry()) {
      int version = record.state().dimensionsVersion();
      console.notice(format("%s: dimensions version %d; %s", label, version, line));
    } else {
      String took = Figures.time(commit.took());
      long total = record.state().counts().enriched();
      console.plain(
          format("%s: %s; %s; total %,d; lag %s; %s", label, line, took, total, lag(), plan));
    }
    if (counts.conflict() > 0 && !conflictsAllowed && !warnedOfConflicts) {
      warnedOfConflicts = true;
      console.notice(
          "Conflict: an enriched id came again with other fields, so totals may be wrong and verify will fail. The column detail of rejected names the cure.");
    }
  }

  @Override
  public synchronized void followed(CurrentPosition position) {
    current = position;
  }

  @Override
  public synchronized void published(PublisherPosition position) {
    published = position;
  }

  @Override
  public synchronized void publishingFailed(Optional<String> problem) {
    isPublishingFailing = problem.isPresent();
  }

  @Override
  public synchronized void dimensionsChecked(List<DimensionHealth> health) {
    dimensions = health;
  }

  @Override
  public void compacted(Table table, int files) {
    console.plain(format("Compacted %,d small files of %s.", files, table.label()));
  }

  @Override
  public void notice(String message) {
    console.notice(message);
  }

  /** {@code above} goes between the title and the job's own lines. */
  public synchronized List<String> lines(List<String> above) {
    Counts counts = record == null ? Counts.ZERO : record.state().counts();
    boolean idle =
        rates.isEmpty()
            || System.nanoTime() - lastCommitNanos
                > IDLE.plus(requireNonNull(lastCommit).took()).toNanos();
    List<String> lines =
        new ArrayList<>(List.of(title, "Spark UI  " + webUi, "Log       " + logFile));
    lines.addAll(watching);
    lines.add(
        waiting.map(wait -> "State     " + wait.state() + " since " + wait.since()).orElse(""));
    lines.addAll(above);
    lines.add(
        format(
            "%s%,d in, %,d enriched, lag %s",
            current == null ? "Orders    " : "Records   ",
            counts.records(),
            counts.enriched(),
            lag()));
    if (current != null || counts.rows() != counts.enriched() || counts.filtered() > 0) {
      lines.add(
          format(
              "Rows      %,d; %,d records filtered%s",
              counts.rows(),
              counts.filtered(),
              current == null || record == null
                  ? ""
                  : format("; current %,d behind", current.rowsBehind(record.state()))));
    }
    outputTopic.ifPresent(
        name ->
            lines.add(
                format(
                    "Published to %s, %s behind%s",
                    name,
                    counted(rowsToPublish(), "row"),
                    isPublishingFailing ? ", failing" : "")));
    double rate = idle ? 0 : rates.getLast();
    String batch = lastCommit == null ? "" : ", batch " + Figures.time(lastCommit.took());
    lines.add(format("Rate      %-24s %,.0f/s%s", Figures.sparkline(rates), rate, batch));
    lines.add("Rejected  " + Figures.rejects(counts));
    preview
        .diagnosis()
        .commonestCause()
        .filter(cause -> counts.of(cause.reason()) > 0)
        .ifPresent(cause -> lines.add("  mostly  " + cause.problem()));
    lines.add("Plan      " + plan);
    lines.addAll(dimensionLines());
    if (groupName.isPresent() && !preview.revenue().isEmpty()) {
      lines.addAll(List.of("", "Revenue by " + groupName.get() + ", this run"));
      lines.addAll(revenueBars());
    }
    int room = MAX_LINES - lines.size() - 2;
    if (!preview.lastOrders().isEmpty() && room > 0) {
      TextTable orders = new TextTable(column -> column >= preview.lastOrders().get(0).size() - 2);
      for (List<String> order : preview.lastOrders().stream().limit(room).toList()) {
        orders.add(order.stream().map(cell -> TextTable.fit(cell, 20)).toList());
      }
      lines.addAll(List.of("", "Last enriched"));
      lines.addAll(orders.lines("  "));
    }
    return lines;
  }

  private List<String> dimensionLines() {
    List<Diagnosis.Matches> matches = preview.diagnosis().matches();
    TextTable table = new TextTable(column -> column == 1);
    for (int i = 0; i < dimensions.size(); i++) {
      DimensionHealth health = dimensions.get(i);
      table.add(
          TextTable.fit(health.name(), 22),
          i >= matches.size() || matches.get(i).lookups() == 0
              ? ""
              : Figures.percent(
                      (double) matches.get(i).matched() / (double) matches.get(i).lookups())
                  + " match",
          format(
              "read %,d s ago%s%s",
              health.age(System.currentTimeMillis()).toSeconds(),
              health.problem() == null ? "" : ", failing",
              health.badRecords().count() == 0
                  ? ""
                  : ", " + counted(health.badRecords().count(), "bad record")));
    }
    return table.lines("  ");
  }

  private List<String> revenueBars() {
    double largest = Collections.max(preview.revenue().values());
    TextTable bars = new TextTable(column -> column == 2);
    preview.revenue().entrySet().stream()
        .sorted(Map.Entry.<String, Double>comparingByValue().reversed())
        .limit(GROUPS_SHOWN)
        .forEach(
            group ->
                bars.add(
                    TextTable.fit(group.getKey(), 22),
                    Figures.bar(group.getValue() / largest, 30),
                    format("%,.2f", group.getValue())));
    return bars.lines("  ");
  }

  private long rowsToPublish() {
    if (record == null) {
      return 0;
    }
    return published == null ? record.state().rowsToFollow() : published.rowsBehind(record.state());
  }

  private String lag() {
    return record == null || topic == null
        ? "unknown"
        : grouped(record.state().consumed().end().distanceTo(topic.end()));
  }
}
