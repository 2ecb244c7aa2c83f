package kiosko.spark.session;

import java.util.Properties;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.apache.spark.JobArtifactSet$;
import org.apache.spark.JobArtifactState;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.SparkSession;
import scala.Option;

/**
 * What Spark keeps for each thread: its local properties (job group, SQL execution id), active
 * session and job artifacts. Jobs that another thread submits in this context are listed, and
 * cancelled, with those of the thread that it was captured from.
 */
public final class ThreadContext {
  private static final ThreadLocal<Option<JobArtifactState>> ARTIFACTS = artifactsOfEachThread();

  private final SparkContext spark;
  private final Properties properties;
  private final Option<SparkSession> session = SparkSession.getActiveSession();
  private final Option<JobArtifactState> artifacts = ARTIFACTS.get();
  private final ClassLoader loader = Thread.currentThread().getContextClassLoader();

  /** Closing it gives the thread its own context back. */
  public interface Scope extends AutoCloseable {
    @Override
    void close();
  }

  private ThreadContext(SparkContext spark) {
    this.spark = spark;
    this.properties = (Properties) spark.getLocalProperties().clone();
  }

  /** A copy of the calling thread's context. */
  public static ThreadContext capture(SparkSession spark) {
    return new ThreadContext(spark.sparkContext());
  }

  /** Makes this the calling thread's context. */
  public Scope enter() {
    ThreadContext own = new ThreadContext(spark);
    install();
    return own::install;
  }

  private void install() {
    spark.setLocalProperties((Properties) properties.clone());
    SparkSession.setActiveSession(session.isEmpty() ? null : session.get());
    ARTIFACTS.set(artifacts);
    Thread.currentThread().setContextClassLoader(loader);
  }

  /** Spark has no setter: it only sets them around a function that it calls itself. */
  @SuppressWarnings("unchecked")
  private static ThreadLocal<Option<JobArtifactState>> artifactsOfEachThread() {
    try {
      return (ThreadLocal<Option<JobArtifactState>>)
          FieldUtils.readField(JobArtifactSet$.MODULE$, "currentClientSessionState", true);
    } catch (IllegalAccessException e) {
      throw new IllegalStateException(e);
    }
  }
}
