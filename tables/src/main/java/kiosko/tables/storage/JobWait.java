package kiosko.tables.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Instant;
import java.util.Optional;
import kiosko.core.StoredJson;
import org.apache.hadoop.fs.Path;

/**
 * What a job is waiting for, and since when. The job keeps it in a file under {@code --out} for
 * {@code status}; the file means nothing once the job has ended. Its component names are a stored
 * format.
 *
 * @param state a few words, as {@code /health} gives them
 * @param reason whole sentences
 */
public record JobWait(String state, String reason, long sinceMillis) {
  private static final int FORMAT_VERSION = 1;

  public static Optional<JobWait> read(OutFolder out) throws IOException {
    try (InputStream bytes = out.files().open(file(out))) {
      // A local file is empty for an instant while it is written again.
      return Optional.of(new String(bytes.readAllBytes(), UTF_8))
          .filter(json -> !json.isEmpty())
          .map(json -> StoredJson.read(json, JobWait.class, FORMAT_VERSION, file(out).toString()));
    } catch (FileNotFoundException notWaiting) {
      return Optional.empty();
    }
  }

  public static void delete(OutFolder out) throws IOException {
    out.files().delete(file(out), false);
  }

  public void write(OutFolder out) throws IOException {
    try (OutputStream bytes = out.files().create(file(out))) {
      bytes.write(StoredJson.write(this, FORMAT_VERSION).getBytes(UTF_8));
    }
  }

  public Instant since() {
    return Instant.ofEpochSecond(sinceMillis / 1000);
  }

  /** Whether the other is this wait, perhaps with newer figures in its reason. */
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
