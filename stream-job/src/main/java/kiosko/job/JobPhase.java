package kiosko.job;

/** What the job is doing. */
public enum JobPhase {
  STARTING,
  WAITING_FOR_TOPIC,
  WAITING_FOR_KAFKA,
  WAITING_FOR_REGISTRY,
  WAITING_FOR_STORAGE,
  RECOVERING,
  RUNNING
}
