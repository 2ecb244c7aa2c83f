package kiosko.job.batch;

import static java.util.Comparator.comparing;

import java.io.Serializable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import kiosko.job.batch.PageSummary.PageKey;
import kiosko.job.duplicate.DuplicateIndex;
import kiosko.job.duplicate.Verdicts;
import kiosko.job.join.Candidates;
import kiosko.tables.delta.DataFile;
import kiosko.tables.ledger.Counts;
import kiosko.tables.spark.Catalyst;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * A batch that stays where it was read while its duplicates are found. Only fingerprints travel to
 * the driver, and only verdicts travel back, so nothing is shuffled.
 */
public final class HeldBatch implements AutoCloseable {
  private final JavaRDD<Page> pages;
  private final Map<PageKey, Verdicts> verdicts = new HashMap<>();
  private final List<PageSummary> summaries;

  /** The files that a batch went to, and a look at what is in them. */
  public record Written(List<DataFile> enriched, List<DataFile> rejected, Glimpse glimpse)
      implements Serializable {
    static final Written NOTHING = new Written(List.of(), List.of(), Glimpse.NOTHING);

    Written plus(Written other) {
      return new Written(
          Stream.concat(enriched.stream(), other.enriched.stream()).toList(),
          Stream.concat(rejected.stream(), other.rejected.stream()).toList(),
          glimpse.plus(other.glimpse));
    }
  }

  /**
   * Runs the plan, and keeps its rows. If some are lost with an executor, writing fails: they are
   * never computed twice.
   */
  public HeldBatch(Dataset<Row> candidates, Candidates layout) {
    JavaRDD<Page> packed =
        Catalyst.internalRows(candidates).mapPartitions(rows -> Page.pack(rows, layout));
    // A task for each core gives a file for each core, however many partitions the topic has.
    this.pages = packed.coalesce(packed.context().defaultParallelism());
    pages.rdd().localCheckpoint();
    this.summaries =
        pages.map(Page::summary).collect().stream()
            .sorted(comparing(PageSummary::key, PageKey.ORDER))
            .toList();
  }

  /** Within a batch, the lowest partition and offset claims an id. */
  public Counts judge(DuplicateIndex index) {
    Counts counts = Counts.ZERO;
    for (PageSummary page : summaries) {
      Verdicts repeats = index.judge(page.prints());
      if (!repeats.isEmpty()) {
        verdicts.put(page.key(), repeats);
      }
      int fresh = page.prints().size() - repeats.duplicates() - repeats.conflicts();
      counts =
          counts.plus(
              new Counts(
                  fresh,
                  page.malformed(),
                  page.unmatched(),
                  repeats.duplicates(),
                  repeats.conflicts()));
    }
    return counts;
  }

  public List<SendTimes> sendTimes() {
    return summaries.stream().map(PageSummary::sent).toList();
  }

  public Optional<String> firstProblem() {
    return summaries.stream().map(PageSummary::firstProblem).filter(Objects::nonNull).findFirst();
  }

  public Written write(BatchWriter writer) {
    if (summaries.isEmpty()) {
      return Written.NOTHING;
    }
    // Spark broadcasts a stage's closure, and with it the verdicts, once to each executor.
    Map<PageKey, Verdicts> toSend = verdicts;
    return pages
        .mapPartitions(held -> List.of(writer.write(held, toSend)).iterator())
        .collect()
        .stream()
        .reduce(Written.NOTHING, Written::plus);
  }

  @Override
  public void close() {
    pages.unpersist(false);
  }
}
