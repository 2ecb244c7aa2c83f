package kiosko.tables.commit;

import static com.google.common.base.Preconditions.checkArgument;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.Serializable;
import java.util.List;
import kiosko.core.StoredJson;
import kiosko.tables.delta.DamagedFile;
import kiosko.tables.delta.DeltaTable;
import kiosko.tables.storage.OutFolder;

/** What every commit to {@code enriched} carries. Its component names are a stored format. */
public record CommitRecord(
    long sequence,
    long enrichedVersion,
    long rejectedVersion,
    long committedAtMillis,
    CommittedState state,
    Lineage lineage)
    implements Serializable {
  private static final int FORMAT_VERSION = 5;
  private static final long DEFAULT_WINDOW_OF_VERSION_1 = 100_000_000;

  public CommitRecord {
    checkArgument(
        sequence >= 0 && enrichedVersion >= 0 && rejectedVersion >= 0,
        "a sequence or a version is negative");
  }

  public static CommitRecord parse(String json, OutFolder out) {
    return StoredJson.read(
        json,
        CommitRecord.class,
        FORMAT_VERSION,
        new StoredJson.Subject("the commit record of " + out, DamagedFile.REMEDY),
        CommitRecord::migrate);
  }

  public CommitId id() {
    return lineage.idOf(sequence);
  }

  /** Whether that commit is certainly this one, or one that led to it. */
  public boolean follows(CommitId earlier) {
    return earlier.sequence() <= sequence
        && earlier.epoch() != CommitId.UNKNOWN
        && lineage.idOf(earlier.sequence()).equals(earlier);
  }

  /**
   * Whether that commit certainly did not lead to this one: the tables were rolled back or
   * replaced.
   */
  public boolean lacks(CommitId earlier) {
    long epoch = lineage.idOf(earlier.sequence()).epoch();
    return earlier.sequence() > sequence
        || (epoch != CommitId.UNKNOWN
            && earlier.epoch() != CommitId.UNKNOWN
            && epoch != earlier.epoch());
  }

  private static void migrate(ObjectNode fields, int version) {
    if (version < 2) {
      addWindowSizes(fields);
    }
    if (version < 3) {
      // Nothing was filtered, and each order was one row.
      ObjectNode counts = fields.withObject("/state/counts");
      counts.put("filtered", 0).put("rows", counts.path("enriched").asLong());
    }
    if (version < 4) {
      fields
          .withObject("/state/retry")
          .put("unmatched", 0)
          .put("asked_up_to", PendingRetry.NOT_ASKED);
      fields.withObject("/lineage").putArray("epochs");
    }
    // Before version 5 nothing could be corrected. The missing keys are read as zero.
    fields.withObject("/state/counts").put("erased", 0);
    fields.withObject("/state/corrections").put("sequence", 0);
  }

  /**
   * Version 1 kept the window's size and the smallest that it had ever been, but not since when.
   * Only the user could give it a size other than the default.
   */
  private static void addWindowSizes(ObjectNode fields) {
    ObjectNode window = fields.withObject("/state/window");
    long orders = window.path("orders").asLong();
    long smallest = window.path("smallest_ever").asLong();
    window.remove(List.of("orders", "smallest_ever"));
    ArrayNode sizes = window.putArray("sizes");
    boolean wasSmaller = smallest < Math.min(orders, DEFAULT_WINDOW_OF_VERSION_1);
    if (wasSmaller) {
      addSize(sizes, 0, smallest);
    }
    addSize(sizes, wasSmaller ? fields.path("sequence").asLong() + 1 : 0, orders);
  }

  private static void addSize(ArrayNode sizes, long firstSequence, long orders) {
    sizes
        .addObject()
        .put("first_sequence", firstSequence)
        .put("orders", orders)
        .put("chosen", orders != DEFAULT_WINDOW_OF_VERSION_1);
  }

  DeltaTable.Note toNote() {
    return new DeltaTable.Note(sequence, StoredJson.write(this, FORMAT_VERSION));
  }
}
