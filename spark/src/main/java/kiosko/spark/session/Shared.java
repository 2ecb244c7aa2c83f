package kiosko.spark.session;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.MapMaker;
import java.io.Serializable;
import java.util.Map;
import java.util.UUID;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/**
 * A large value that tasks read. On a cluster it is broadcast. A local Spark's tasks get the object
 * itself, since a broadcast would keep a serialized copy beside it.
 */
public final class Shared<T> implements Serializable {
  // An entry lasts as long as the driver has a use for its original.
  private static final Map<UUID, Shared<?>> ORIGINALS = new MapMaker().weakValues().makeMap();

  private final UUID id = UUID.randomUUID();
  private final @Nullable Broadcast<T> broadcast;
  private final transient @Nullable T value;

  public Shared(SparkSession spark, T value) {
    JavaSparkContext context = JavaSparkContext.fromSparkContext(spark.sparkContext());
    this.broadcast = context.isLocal() ? null : context.broadcast(value);
    this.value = value;
    ORIGINALS.put(id, this);
  }

  @SuppressWarnings("unchecked") // The original is of the same type.
  public T value() {
    return broadcast != null
        ? broadcast.value()
        : (T) requireNonNull(requireNonNull(ORIGINALS.get(id)).value);
  }
}
