package kiosko.tables.storage;

import java.time.Instant;

/**
 * What a job is waiting for, and since when. Its component names are a stored format.
 *
 * @param state a few words, as {@code /health} gives them
 * @param reason whole sentences
 */
public record JobWait(String state, String reason, long sinceMillis) {
  public static final StatusFile<JobWait> FILE = new StatusFile<>("waiting", JobWait.class, 1);

  public Instant since() {
    return Instant.ofEpochSecond(sinceMillis / 1000);
  }

  /** Whether both are the same wait, even if the figures in the reason have changed. */
  public boolean continues(JobWait other) {
    return state.equals(other.state) && sinceMillis == other.sinceMillis;
  }

  @Override
  public String toString() {
    return reason + " Since " + since() + ".";
  }
}
