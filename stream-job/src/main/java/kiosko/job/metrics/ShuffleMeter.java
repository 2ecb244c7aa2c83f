package kiosko.job.metrics;

import java.util.HashSet;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerStageCompleted;
import org.apache.spark.scheduler.SparkListenerStageSubmitted;
import org.apache.spark.sql.SparkSession;

/**
 * Adds up, from Spark's own metrics, the bytes shuffled for this thread and those that it starts.
 */
public final class ShuffleMeter extends SparkListener implements AutoCloseable {
  private static final String PROPERTY = "kiosko.meter";

  private final SparkContext context;
  private final String id = UUID.randomUUID().toString();
  private final Set<Integer> stages = new HashSet<>();
  private final AtomicLong bytes = new AtomicLong();

  private ShuffleMeter(SparkContext context) {
    this.context = context;
  }

  public static ShuffleMeter attach(SparkSession spark) {
    ShuffleMeter meter = new ShuffleMeter(spark.sparkContext());
    meter.context.setLocalProperty(PROPERTY, meter.id);
    meter.context.addSparkListener(meter);
    return meter;
  }

  public long bytes() {
    return bytes.get();
  }

  @Override
  public void onStageSubmitted(SparkListenerStageSubmitted event) {
    if (event.properties() != null && id.equals(event.properties().getProperty(PROPERTY))) {
      stages.add(event.stageInfo().stageId());
    }
  }

  @Override
  public void onStageCompleted(SparkListenerStageCompleted event) {
    if (stages.remove(event.stageInfo().stageId()) && event.stageInfo().taskMetrics() != null) {
      bytes.addAndGet(event.stageInfo().taskMetrics().shuffleWriteMetrics().bytesWritten());
    }
  }

  @Override
  public void close() {
    context.removeSparkListener(this);
    context.setLocalProperty(PROPERTY, null);
  }
}
