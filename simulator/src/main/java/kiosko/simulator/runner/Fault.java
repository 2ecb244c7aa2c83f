package kiosko.simulator.runner;

import static kiosko.core.failure.Setting.RATE;
import static kiosko.core.text.Text.format;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import kiosko.core.failure.RefusedException;
import kiosko.core.text.Names;

/** Something that goes wrong while orders flow. {@link FaultInjector} makes each happen. */
public enum Fault {
  KILL_JOB,
  KILL_PRODUCER,
  KILL_BROKER,
  PAUSE_JOB,
  ADD_PARTITIONS,
  CHANGE_DIMENSIONS,
  LOSE_CHECKPOINT;

  public String label() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  /** Why a run proves nothing about this fault, if it never fired. */
  public String neverFiredReason() {
    return format(
        "The fault %s never fired: the orders ended first. Send more, or lower %s.", label(), RATE);
  }

  /** Whether it stops the job's own process, so that its exact moment matters. */
  public boolean hitsJob() {
    return this == KILL_JOB || this == PAUSE_JOB || this == LOSE_CHECKPOINT;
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
      throw new RefusedException(
          "There is no fault named %s. %s", label, Names.suggest(label, labels));
    }
    return values()[labels.indexOf(label)];
  }
}
