package kiosko.simulator.runner;

import static kiosko.core.failure.Setting.DURATION;
import static kiosko.core.failure.Setting.RATE;
import static kiosko.core.text.Text.format;

import com.google.common.base.Ascii;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import kiosko.core.failure.RefusedException;
import kiosko.core.text.Names;

/** Something that goes wrong while orders flow. {@link FaultInjector} makes each happen. */
public enum Fault {
  /** The job is killed with SIGKILL, and started again. */
  KILL_JOB,
  /** The producer of the input is killed, which leaves an aborted transaction. */
  KILL_PRODUCER,
  /** The broker is killed, and started again a few seconds later. */
  KILL_BROKER,
  /** The job is frozen for a few seconds. */
  PAUSE_JOB,
  /** The input gains partitions. */
  ADD_PARTITIONS,
  /** A store is renamed and one added; only for Kiosko's own job and data. */
  CHANGE_DIMENSIONS,
  /** The job is killed, and loses its local state. */
  LOSE_CHECKPOINT,
  /** The job cannot reach Kafka for a few seconds. */
  CUT_NETWORK,
  /** Each of the job's requests takes up to a second longer, for a few seconds. */
  SLOW_NETWORK,
  /** Kafka carries out a request, and the connection breaks before the reply. */
  LOSE_REPLY,
  /** The job is frozen until a second copy has taken over, and then wakes. */
  ZOMBIE,
  /** A second copy of the job is started, and later killed. */
  REBALANCE;

  private static final int MAX_LABEL_SHOWN = 60;

  public String label() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  /** Why a run proves nothing about this fault, if it never fired. */
  public String neverFiredReason() {
    return format(
        "The fault %s never fired: the orders ended first. Let them flow for longer, with %s or a lower %s.",
        label(), DURATION, RATE);
  }

  /** Whether another process then reads on from the job's saved position. */
  public boolean restartsJob() {
    return this == KILL_JOB || this == LOSE_CHECKPOINT || startsSecondCopy();
  }

  public boolean startsSecondCopy() {
    return this == ZOMBIE || this == REBALANCE;
  }

  /** Whether the job's connections to Kafka break. */
  public boolean breaksConnections() {
    return this == KILL_BROKER || this == CUT_NETWORK || this == LOSE_REPLY;
  }

  /** Besides the faults' labels it takes "none", and "all", which stands for {@code all}. */
  public static List<Fault> parse(List<String> labels, List<Fault> all) {
    List<Fault> faults = new ArrayList<>();
    for (String label : labels) {
      switch (label.strip()) {
        case "all" -> faults.addAll(all);
        case "none" -> {}
        default -> faults.add(named(label.strip()));
      }
    }
    return faults;
  }

  private static Fault named(String label) {
    List<String> labels = Stream.of(values()).map(Fault::label).toList();
    if (!labels.contains(label)) {
      // Finding the nearest name is slow for a very long one.
      String shown = Ascii.truncate(label, MAX_LABEL_SHOWN, "...");
      throw new RefusedException(
          "There is no fault named %s. %s", shown, Names.suggest(shown, labels));
    }
    return values()[labels.indexOf(label)];
  }
}
