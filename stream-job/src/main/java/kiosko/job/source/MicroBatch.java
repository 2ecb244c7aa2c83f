package kiosko.job.source;

import java.util.List;
import kiosko.core.kafka.OffsetRange;
import kiosko.core.kafka.Offsets;
import kiosko.spark.plan.PlanNode;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * One batch of Spark's streaming query, not yet read. Spark's thread waits until {@code planNext}
 * runs or this is closed.
 *
 * @param rows computed only when a Spark job runs on them
 * @param plan the query's physical plan, which that of {@code rows} does not show
 * @param planNext lets Spark go on, once the rows have been read; closing does so too
 */
public record MicroBatch(
    Dataset<Row> rows,
    PlanNode plan,
    Offsets start,
    Offsets end,
    Runnable planNext,
    Runnable release)
    implements AutoCloseable {
  public List<OffsetRange> ranges() {
    return start.rangesTo(end);
  }

  public void requireStartsAt(Offsets committed) {
    if (!start.reaches(committed) || !committed.reaches(start)) {
      throw new IllegalStateException(
          "Spark's batch starts at " + start + ", but the tables end at " + committed);
    }
  }

  @Override
  public void close() {
    release.run();
  }
}
