package kiosko.job.metrics;

import java.util.Locale;

/** What the job is doing. {@link ProgressTracker} decides which applies. */
public enum JobPhase {
  STARTING,
  WAITING_FOR_TOPIC,
  /** The tables were filled from a topic that Kafka does not have. */
  TOPIC_MISSING,
  WAITING_FOR_KAFKA,
  WAITING_FOR_REGISTRY,
  WAITING_FOR_STORAGE,
  WAITING_FOR_TRANSACTION,
  RECOVERING,
  RUNNING,
  STALLED;

  /** As {@code /health} and {@code status} spell it. */
  public String label() {
    return name().toLowerCase(Locale.ROOT).replace('_', ' ');
  }

  public boolean isHealthy() {
    return this == RUNNING || this == WAITING_FOR_TOPIC;
  }
}
