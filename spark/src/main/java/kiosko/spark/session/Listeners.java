package kiosko.spark.session;

import java.util.concurrent.TimeoutException;
import org.apache.spark.sql.SparkSession;

/** Spark's listeners, which hear of a task some time after it has ended. */
public final class Listeners {
  private Listeners() {}

  public static void awaitDelivery(SparkSession spark) {
    try {
      spark.sparkContext().listenerBus().waitUntilEmpty();
    } catch (TimeoutException e) {
      throw new IllegalStateException("Spark's listeners have fallen behind", e);
    }
  }
}
