package kiosko.job.enrich;

import java.io.Serializable;
import kiosko.tables.commit.Columns;
import kiosko.tables.snapshot.DimensionSnapshot;

/**
 * Where things are in a row that has been decoded and joined, but not yet checked for duplicates.
 * It starts with the columns of {@code enriched}, so that it can be written as it is.
 *
 * @param enrichedColumns how many those are
 * @param contentHashes how many hashes of the fields follow the id's
 */
public record RowLayout(int enrichedColumns, int contentHashes) implements Serializable {
  public static RowLayout of(DimensionSnapshot snapshot) {
    return new RowLayout(Columns.enriched(snapshot).size(), Fingerprints.contentHashes(snapshot));
  }

  public int partition() {
    return enrichedColumns - 4;
  }

  public int offset() {
    return enrichedColumns - 3;
  }

  public int dimensionsVersion() {
    return enrichedColumns - 2;
  }

  public int sequence() {
    return enrichedColumns - 1;
  }

  public int key() {
    return enrichedColumns;
  }

  public int value() {
    return enrichedColumns + 1;
  }

  /** Null, or why the record is malformed. */
  public int malformed() {
    return enrichedColumns + 2;
  }

  /** Null, or why the order is unmatched. */
  public int unmatched() {
    return enrichedColumns + 3;
  }

  /** The record's Kafka timestamp in microseconds; null for a retried record. */
  public int sentAt() {
    return enrichedColumns + 4;
  }

  public int fingerprint() {
    return enrichedColumns + 5;
  }

  public int width() {
    return fingerprint() + Fingerprints.ID_COLUMNS + contentHashes;
  }
}
