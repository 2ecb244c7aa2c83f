package kiosko.simulator.fault;

import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import kiosko.core.failure.RefusedException;
import kiosko.core.text.Names;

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

  /** Each is a fault's label, {@code none}, or {@code all} for those in {@code all}. */
  public static List<Fault> parse(List<String> labels, List<Fault> all) {
    return labels.stream()
        .map(String::strip)
        .flatMap(
            label ->
                label.equals("all")
                    ? all.stream()
                    : label.equals("none") ? Stream.of() : Stream.of(named(label)))
        .toList();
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
