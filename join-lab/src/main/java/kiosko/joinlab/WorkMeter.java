package kiosko.joinlab;

import com.google.common.base.Stopwatch;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import kiosko.core.time.Time;
import kiosko.spark.session.Listeners;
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

  static WorkMetrics measure(SparkSession spark, Time time, Runnable work) {
    WorkMeter meter = new WorkMeter();
    Listeners.awaitDelivery(spark);
    spark.sparkContext().addSparkListener(meter);
    try {
      Stopwatch stopwatch = time.stopwatch();
      work.run();
      stopwatch.stop();
      Listeners.awaitDelivery(spark);
      return meter.total(stopwatch.elapsed());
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
    Duration longestTask = Duration.ofMillis(longestTaskMillis);
    return new WorkMetrics(time, shuffled, spilled, stages.size(), largestTaskBytes, longestTask);
  }
}
