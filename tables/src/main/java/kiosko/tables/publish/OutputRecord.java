package kiosko.tables.publish;

import org.jspecify.annotations.Nullable;

/** A row of {@code enriched}, as a topic gets it. */
@SuppressWarnings("ArrayRecordComponent") // They are never compared.
public record OutputRecord(RowPosition row, byte @Nullable [] key, byte[] value) {
  public int size() {
    return (key == null ? 0 : key.length) + value.length;
  }
}
