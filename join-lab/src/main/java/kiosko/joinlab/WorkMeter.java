package kiosko.joinlab;

import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Supplier;
import kiosko.spark.row.Catalyst;
import org.apache.spark.executor.TaskMetrics;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.sql.SparkSession;

/** Adds up the metrics of every task that ends while some work runs. */
final class WorkMeter extends SparkListener {
  private final Set<Integer> stages = new HashSet<>();
  private long shuffled;
  private long spilled;
  private long largestTaskBytes;
  private long longestTaskMillis;

  static WorkMetrics measure(SparkSession spark, Supplier<?> work) {
    WorkMeter meter = new WorkMeter();
    Catalyst.awaitListeners(spark);
    spark.sparkContext().addSparkListener(meter);
    try {
      long started = System.nanoTime();
      Object unused = work.get();
      Duration time = Duration.ofNanos(System.nanoTime() - started);
      Catalyst.awaitListeners(spark);
      return meter.total(time);
    } finally {
      spark.sparkContext().removeSparkListener(meter);
    }
  }

  @Override
  public synchronized void onTaskEnd(SparkListenerTaskEnd task) {
    TaskMetrics metrics = task.taskMetrics();
    if (metrics != null) {
      stages.add(task.stageId());
      shuffled += metrics.shuffleWriteMetrics().bytesWritten();
      spilled += metrics.diskBytesSpilled();
      largestTaskBytes = Math.max(largestTaskBytes, metrics.shuffleReadMetrics().totalBytesRead());
      longestTaskMillis = Math.max(longestTaskMillis, metrics.executorRunTime());
    }
  }

  private synchronized WorkMetrics total(Duration time) {
    return new WorkMetrics(
        time,
        shuffled,
        spilled,
        stages.size(),
        largestTaskBytes,
        Duration.ofMillis(longestTaskMillis));
  }
}
