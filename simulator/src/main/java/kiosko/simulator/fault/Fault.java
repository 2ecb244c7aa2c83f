package kiosko.simulator.fault;

import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import kiosko.schemas.failure.RefusedException;
import kiosko.schemas.text.Names;

/** Something that goes wrong while orders flow. */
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

  /** One label, or {@code all} or {@code none}. */
  public static List<Fault> parse(String label) {
    if (label.equals("all") || label.equals("none")) {
      return label.equals("all") ? List.of(values()) : List.of();
    }
    List<String> labels = Stream.of(values()).map(Fault::label).toList();
    if (!labels.contains(label)) {
      throw new RefusedException(
          "There is no fault named %s. %s", label, Names.suggest(label, labels));
    }
    return List.of(values()[labels.indexOf(label)]);
  }
}
