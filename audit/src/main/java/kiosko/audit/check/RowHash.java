package kiosko.audit.check;

import kiosko.schemas.wire.RawRecord;
import kiosko.spark.column.ValueHashes;
import kiosko.tables.commit.RejectedRecord;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** A 64-bit hash of a record's offset and content, to be summed with those of its block. */
final class RowHash {
  private RowHash() {}

  static long ofOrder(long offset, @Nullable Object[] values, int fields) {
    long hash = offset;
    for (int i = 0; i < fields; i++) {
      hash = ValueHashes.mix(hash, ValueHashes.of(values[i]));
    }
    return hash;
  }

  /** The same for some columns of each row of a batch. {@code hashes} start as the offsets. */
  static long[] ofRows(long[] hashes, long[][] valuesByColumn, int[] columns) {
    for (int column : columns) {
      long[] values = valuesByColumn[column];
      for (int row = 0; row < hashes.length; row++) {
        hashes[row] = ValueHashes.mix(hashes[row], values[row]);
      }
    }
    return hashes;
  }

  /** {@code whole} takes in the timestamp and the headers too. */
  static long ofRaw(RawRecord record, boolean whole) {
    @Nullable Object[] parts = {
      UTF8String.fromBytes(record.copyOfKey()),
      UTF8String.fromBytes(record.copyOfValue()),
      record.timestamp(),
      UTF8String.fromString(RejectedRecord.headersOf(record))
    };
    return ofOrder(~record.offset(), parts, whole ? parts.length : 2);
  }
}
