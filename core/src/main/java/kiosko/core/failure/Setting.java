package kiosko.core.failure;

import java.util.Locale;
import java.util.ServiceLoader;

/**
 * Something that a user can set, as a message names it. A library passes one to its format, and the
 * program around the library decides how it is spelt.
 */
public enum Setting {
  ABORTED,
  ALL,
  APPEND,
  BOOTSTRAP_SERVER,
  COMMAND_CONFIG,
  CONF,
  DATA_SET,
  DECIMAL_MARK,
  DELIMITER,
  DIR,
  DUPLICATES,
  DUPLICATE_WINDOW,
  DURATION,
  ENCODING,
  FAULTS,
  FRESH,
  FROM,
  INCREMENTAL,
  JOB_ALLOW,
  JOB_COMPARE,
  JOB_ID_FIELD,
  JOB_KILL,
  JOB_OUTPUT,
  JOB_OUTPUT_FORMAT,
  JOB_OUTPUT_REGISTRY,
  JOB_OUTPUT_SCHEMA,
  JOB_OUTPUT_TABLE,
  JOB_RESET,
  JOB_TIMEOUT,
  JOIN_ORDER,
  LATE,
  MASTER,
  MAX_WAIT,
  METRICS,
  ORDERS,
  OUT,
  PERIOD,
  PIPELINE,
  PORT,
  PRODUCTS,
  RATE,
  REGISTRY,
  RETRY_REJECTED,
  SEED,
  SETTLE,
  SINCE,
  SKEW,
  SKIP_LOST,
  SKIP_TRUNCATE,
  START,
  STORES,
  TOP,
  TOPIC,
  UNTIL,
  WHERE;

  /** A service, so that it also holds on Spark's executors. */
  public interface Wording {
    String of(Setting setting);
  }

  private static final Wording WORDING =
      ServiceLoader.load(Wording.class, Setting.class.getClassLoader())
          .findFirst()
          .orElse(setting -> "'" + setting.words() + "' setting");

  /** As in {@code duplicate window}. */
  public String words() {
    return name().toLowerCase(Locale.ROOT).replace('_', ' ');
  }

  @Override
  public String toString() {
    return WORDING.of(this);
  }
}
