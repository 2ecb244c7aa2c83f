package kiosko.tables.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import kiosko.core.StoredJson;

/**
 * A small file in which a running job tells {@code status} something. It means nothing once the job
 * has ended.
 */
public record StatusFile<T>(String name, Class<T> type, int formatVersion) {
  /** Empty also if it is damaged: it is rewritten in place, so a reader may find it torn. */
  public Optional<T> read(OutFolder out) throws IOException {
    return out.storage()
        .readText(out.state(name))
        .flatMap(json -> StoredJson.readIfIntact(json, type, formatVersion));
  }

  /** An empty value deletes it. */
  public void write(OutFolder out, Optional<T> value) throws IOException {
    if (value.isPresent()) {
      out.storage()
          .writeUnsynced(
              out.state(name), StoredJson.write(value.get(), formatVersion).getBytes(UTF_8));
    } else {
      out.storage().delete(List.of(out.state(name)));
    }
  }
}
