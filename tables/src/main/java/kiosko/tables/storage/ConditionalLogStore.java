package kiosko.tables.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.delta.storage.S3SingleDriverLogStore;
import java.io.IOException;
import java.util.Iterator;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;

/**
 * Writes a Delta log entry in S3 only if there is none of that name. Delta's own looks first and
 * then writes, so a writer that stalls in between overwrites another's commit.
 */
public final class ConditionalLogStore extends S3SingleDriverLogStore {
  public ConditionalLogStore(Configuration configuration) {
    super(configuration);
  }

  @Override
  public void write(
      Path path, Iterator<String> lines, Boolean overwrite, Configuration configuration)
      throws IOException {
    if (overwrite) {
      super.write(path, lines, true, configuration);
      return;
    }
    // Whole, before the object is opened: closing it after a failure would commit a part.
    StringBuilder entry = new StringBuilder();
    lines.forEachRemaining(line -> entry.append(line).append('\n'));
    ObjectStore.createNew(path, entry.toString().getBytes(UTF_8), configuration);
  }
}
