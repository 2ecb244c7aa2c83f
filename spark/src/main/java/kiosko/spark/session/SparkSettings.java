package kiosko.spark.session;

import static java.util.Objects.requireNonNullElse;
import static kiosko.core.failure.Setting.CONF;

import com.google.common.collect.Maps;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.Map;
import kiosko.core.failure.Causes;
import kiosko.core.failure.RefusedException;
import kiosko.core.failure.RunFailedException;
import kiosko.core.memory.MemoryBudget;
import kiosko.core.time.Background;
import kiosko.inputs.hadoop.LocalFiles;
import org.apache.spark.SparkConf;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/**
 * How to start Spark.
 *
 * @param master null takes {@code spark-submit}'s, or else as many of this machine's cores as the
 *     heap has room for
 * @param overrides the user's own Spark settings
 */
public record SparkSettings(@Nullable String master, Map<String, String> overrides, boolean webUi) {
  public static final SparkSettings LOCAL = new SparkSettings(null, Map.of(), false);

  private static final String SECRETS =
      "(?i)secret|password|token|access[.]?key|jaas|ssl[.].*key|credentials";
  private static final Map<String, String> TUNING =
      Map.ofEntries(
          Map.entry("spark.app.name", "Kiosko"),
          Map.entry("spark.ui.showConsoleProgress", "false"),
          Map.entry("spark.ui.killEnabled", "false"),
          Map.entry("spark.ui.retainedJobs", "200"),
          Map.entry("spark.ui.retainedStages", "200"),
          Map.entry("spark.sql.ui.retainedExecutions", "100"),
          Map.entry("spark.redaction.regex", SECRETS),
          Map.entry("spark.sql.redaction.options.regex", SECRETS),
          // A broadcast takes a whole page, which by default is tens of megabytes.
          Map.entry("spark.buffer.pageSize", "256k"),
          Map.entry("spark.driver.maxResultSize", "0"),
          // Smaller tasks share the cores more evenly.
          Map.entry("spark.sql.files.maxPartitionBytes", "64m"),
          Map.entry("spark.sql.adaptive.enabled", "false"),
          // Without it, each batch parses class files to clean the closures of its operators.
          Map.entry("spark.sql.execution.usePartitionEvaluator", "true"),
          Map.entry("spark.sql.shuffle.partitions", "16"),
          Map.entry("spark.sql.artifact.isolation.enabled", "false"),
          Map.entry(
              "spark.sql.sources.parallelPartitionDiscovery.threshold",
              Integer.toString(Integer.MAX_VALUE)),
          Map.entry(
              "spark.sql.streaming.checkpointFileManagerClass",
              "org.apache.spark.sql.execution.streaming.checkpointing.FileSystemBasedCheckpointFileManager"),
          Map.entry("spark.sql.streaming.checkpoint.fileChecksum.enabled", "false"),
          // Kiosko's source does its own waiting between batches.
          Map.entry("spark.sql.streaming.pollingDelay", "0"),
          Map.entry("spark.sql.streaming.minBatchesToRetain", "2"));

  /** Settings that results depend on. They are fixed, so that the job and the audit agree. */
  private static final Map<String, String> FIXED =
      Map.of(
          "spark.sql.ansi.enabled",
          "true",
          "spark.sql.caseSensitive",
          "false",
          "spark.sql.datetime.java8API.enabled",
          "true",
          "spark.sql.files.ignoreMissingFiles",
          "false",
          "spark.sql.files.ignoreCorruptFiles",
          "false",
          // Two copies of a task would take each other's orders for duplicates.
          "spark.speculation",
          "false",
          // It would move what two derived columns share out of the guard that catches a failure.
          "spark.sql.subexpressionElimination.enabled",
          "false");

  /** What the user has set, through {@code spark-submit} or as overrides. */
  public Map<String, String> given() {
    Map<String, String> given = new HashMap<>(Maps.fromProperties(System.getProperties()));
    given.putAll(overrides);
    return given;
  }

  public SparkSettings withWebUi() {
    return new SparkSettings(master, overrides, true);
  }

  /**
   * Starts a local Spark in the background, for a command that has other things to do first. A
   * cluster's cores are not taken before they are needed. A failure shows in {@link #newSession}.
   */
  public void startEarly() {
    if (isLocal(requireNonNullElse(master, given().getOrDefault("spark.master", "local")))) {
      Background.run("spark-start", () -> newSession(ZoneOffset.UTC));
    }
  }

  private static boolean isLocal(String master) {
    return master.matches("local(\\[.*)?");
  }

  /** A session of its own on this JVM's one Spark context, which the first call starts. */
  public SparkSession newSession(ZoneId zone) {
    FIXED.forEach(
        (key, value) -> {
          if (!overrides.getOrDefault(key, value).equalsIgnoreCase(value)) {
            throw new RefusedException(
                "%s %s must stay %s: Kiosko's results depend on it.", CONF, key, value);
          }
        });
    SparkSession session = context().newSession();
    overrides.entrySet().stream()
        .filter(entry -> session.conf().isModifiable(entry.getKey()))
        .forEach(entry -> session.conf().set(entry.getKey(), entry.getValue()));
    session.conf().set("spark.sql.session.timeZone", zone.getId());
    return session;
  }

  private SparkSession context() {
    synchronized (SparkSettings.class) {
      if (!SparkSession.getDefaultSession().isEmpty()) {
        return SparkSession.getDefaultSession().get();
      }
      Preload.start();
      SparkConf conf = new SparkConf();
      TUNING.forEach(conf::setIfMissing);
      // Spark takes the UI's address from this variable alone, and without it listens on all.
      conf.setIfMissing(
          "spark.ui.enabled", Boolean.toString(webUi && System.getenv("SPARK_LOCAL_IP") != null));
      MemoryBudget memory = MemoryBudget.ofThisProcess();
      int tasks = memory.tasks(Runtime.getRuntime().availableProcessors());
      conf.setMaster(master != null ? master : conf.get("spark.master", "local[" + tasks + "]"));
      overrides.forEach(conf::set);
      if (isLocal(conf.get("spark.master"))) {
        conf.setIfMissing("spark.driver.host", "127.0.0.1");
        // Spark would silently end this process if a task ran out of memory or stack.
        conf.setIfMissing("spark.executor.killOnFatalError.depth", "0");
        // Left to itself, a sort would take most of the heap before it spills.
        conf.setIfMissing(
            "spark.shuffle.spill.maxSizeInBytesForSpillThreshold",
            Long.toString(memory.forTasks() / tasks / 2));
        conf.set("spark.hadoop.fs.file.impl", LocalFiles.class.getName());
      } else {
        ClusterSettings.addTo(conf);
      }
      FIXED.forEach(conf::set);
      try {
        // The general builder would spend half a second in Scala's reflection to find this one.
        return org.apache.spark.sql.classic.SparkSession.builder().config(conf).getOrCreate();
      } catch (Exception e) {
        throw new RunFailedException(e, "Cannot start Spark: %s.", Causes.reason(e));
      }
    }
  }
}
