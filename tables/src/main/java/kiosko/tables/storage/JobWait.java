package kiosko.tables.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import kiosko.core.StoredJson;
import org.apache.hadoop.fs.Path;

/**
 * What a job is waiting for, and since when. The job keeps it in a file in the output folder for
 * {@code status}; the file means nothing once the job has ended. Its component names are a stored
 * format.
 *
 * @param state a few words, as {@code /health} gives them
 * @param reason whole sentences
 */
public record JobWait(String state, String reason, long sinceMillis) {
  private static final int FORMAT_VERSION = 1;

  public static Optional<JobWait> read(OutFolder out) throws IOException {
    // A local file is empty for an instant while it is rewritten.
    return out.storage()
        .readText(file(out))
        .filter(json -> !json.isEmpty())
        .map(json -> StoredJson.read(json, JobWait.class, FORMAT_VERSION, file(out).toString()));
  }

  public static void delete(OutFolder out) throws IOException {
    out.storage().delete(List.of(file(out)));
  }

  public void write(OutFolder out) throws IOException {
    out.storage().writeUnsynced(file(out), StoredJson.write(this, FORMAT_VERSION).getBytes(UTF_8));
  }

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

  private static Path file(OutFolder out) {
    return out.state("waiting");
  }
}
