package kiosko.tables.correction;

import static kiosko.core.text.Text.format;

import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import kiosko.core.StoredJson;
import kiosko.core.failure.RefusedException;
import kiosko.tables.commit.CommittedState;
import kiosko.tables.delta.DamagedFile;
import kiosko.tables.storage.OutFolder;
import org.apache.commons.io.function.Uncheck;
import org.apache.hadoop.fs.Path;

/**
 * Every correction so far, and the orders that stay erased. Each correction stores all of it under
 * a new name, which counts once a commit names it. Its component names are a stored format.
 */
public record CorrectionLog(List<Correction> corrections, ErasedOrders erased) {
  private static final int FORMAT_VERSION = 1;

  public static CorrectionLog read(OutFolder out, CommittedState state) {
    String name = state.corrections().log();
    if (name == null) {
      return new CorrectionLog(List.of(), ErasedOrders.none(0));
    }
    Path file = new Path(folder(out), name);
    return Uncheck.get(() -> out.storage().readBytes(file))
        .flatMap(bytes -> StoredJson.unpack(bytes, CorrectionLog.class, FORMAT_VERSION))
        .orElseThrow(
            () ->
                new RefusedException(
                    "Cannot read %s, which says what is erased: it is gone or damaged, or a later release wrote it. %s.",
                    file, DamagedFile.REMEDY));
  }

  static Path folder(OutFolder out) {
    return out.state("corrections");
  }

  CorrectionLog plus(Correction correction, ErasedOrders nowErased) {
    return new CorrectionLog(
        Stream.concat(corrections.stream(), Stream.of(correction)).toList(), nowErased);
  }

  /** Returns its name. */
  String store(OutFolder out, long sequence) throws IOException {
    String name = format("%010d-%016x.json.gz", sequence, out.storage().random().nextLong());
    out.storage().createNew(new Path(folder(out), name), StoredJson.pack(this, FORMAT_VERSION));
    return name;
  }
}
