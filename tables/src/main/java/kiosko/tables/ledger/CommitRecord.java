package kiosko.tables.ledger;

import java.io.Serializable;
import kiosko.schemas.StoredJson;
import kiosko.tables.delta.DeltaTable;
import kiosko.tables.storage.OutFolder;

/** What every commit to {@code enriched} carries. Its component names are a stored format. */
public record CommitRecord(
    long sequence,
    long enrichedVersion,
    long rejectedVersion,
    long committedAtMillis,
    JobState state)
    implements Serializable {
  private static final int FORMAT_VERSION = 1;

  public static CommitRecord parse(String json, OutFolder out) {
    return StoredJson.read(json, CommitRecord.class, FORMAT_VERSION, "the commit record of " + out);
  }

  DeltaTable.Note toNote() {
    return new DeltaTable.Note(sequence, StoredJson.write(this, FORMAT_VERSION));
  }
}
