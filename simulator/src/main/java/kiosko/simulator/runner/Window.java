package kiosko.simulator.runner;

/** A moment in a job's work at which a fault can make it lose or double orders. */
public enum Window {
  BEFORE_OFFSET_COMMIT("killed after it wrote and before it committed its offsets"),
  AFTER_OFFSET_COMMIT("killed after it committed its offsets and before its next write"),
  BEFORE_TRANSACTION_COMMIT("killed after it wrote and before it committed its transaction"),
  AFTER_TRANSACTION_COMMIT("killed after Kafka committed its transaction and before it heard so"),
  AFTER_WRITE("killed just after it wrote"),
  BEFORE_WRITE("killed after it read and just before it wrote"),
  STATE_LOST("killed, and started without its local state"),
  WRITE_REPLY_LOST("cut off after Kafka stored a write and before it heard so"),
  REPLY_LOST("cut off before Kafka's reply to a read or a commit"),
  ZOMBIE("woken from a freeze after a second copy had taken over"),
  SECOND_COPY_REFUSED("started a second time, and one copy gave way"),
  SECOND_COPY("run as two copies, of which one was then killed"),
  PAUSED("frozen for seconds"),
  BROKER_KILLED("left without its broker"),
  NETWORK_CUT("cut off from Kafka for seconds"),
  NETWORK_SLOW("slowed by its network"),
  PARTITIONS_ADDED("given new partitions");

  private final String description;

  Window(String description) {
    this.description = description;
  }

  /** It completes the words "The job was". */
  public String description() {
    return description;
  }
}
