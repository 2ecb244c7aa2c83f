package kiosko.simulator.output;

import static kiosko.core.text.Text.format;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import kiosko.inputs.columnar.DeltaRows;
import kiosko.schemas.wire.JsonTree;

/** An output Delta table in a local folder. It need not exist yet. */
final class DeltaOutput implements JobOutput {
  private static final ObjectReader LOG_READER =
      JsonTree.MAPPER
          .readerFor(JsonNode.class)
          .withoutFeatures(
              DeserializationFeature.FAIL_ON_TRAILING_TOKENS,
              DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS);

  private final Path table;

  private long version = -1;
  private long rowsSeen;

  DeltaOutput(Path table) {
    this.table = table;

    if (exists()) {
      version = new DeltaRows(table).version();
    }
  }

  /** Reads the new log entries directly, since opening the table takes too long. */
  @Override
  public long rowsSeen() {
    for (; Files.exists(entry(version + 1)); version++) {
      try {
        rowsSeen += rowsAddedBy(Files.readAllBytes(entry(version + 1)));
      } catch (IOException stillBeingWritten) {
        break;
      }
    }
    return rowsSeen;
  }

  @Override
  public Pinned pin() {
    return new Pinned(exists() ? new TableRows(new DeltaRows(table)) : Rows.NONE, false, List.of());
  }

  private boolean exists() {
    return Files.exists(entry(0)) || Files.exists(table.resolve("_delta_log/_last_checkpoint"));
  }

  private Path entry(long number) {
    return table.resolve(format("_delta_log/%020d.json", number));
  }

  /** Of one entry of the log. Throws if it is not whole. */
  static long rowsAddedBy(byte[] entry) throws IOException {
    return LOG_READER.<JsonNode>readValues(entry).readAll().stream()
        .filter(action -> action.at("/add/dataChange").asBoolean())
        .mapToLong(action -> rowsIn(action.at("/add/stats").asText("{}")))
        .sum();
  }

  /** A file without statistics counts as one row. */
  private static long rowsIn(String statistics) {
    try {
      JsonNode rows = LOG_READER.readTree(statistics).path("numRecords");
      return rows.isInt() && rows.intValue() >= 0 ? rows.intValue() : 1;
    } catch (JsonProcessingException e) {
      return 1;
    }
  }
}
