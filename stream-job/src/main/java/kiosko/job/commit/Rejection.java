package kiosko.job.commit;

import java.io.Serializable;
import kiosko.schemas.outcome.Reason;
import kiosko.schemas.wire.RawRecord;
import kiosko.tables.commit.RejectedRecord;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** A record on its way to {@code rejected}. */
@SuppressWarnings("ArrayRecordComponent") // Rejections are never compared.
record Rejection(
    Reason reason,
    String detail,
    byte @Nullable [] key,
    byte @Nullable [] value,
    int partition,
    long offset,
    long timestamp,
    @Nullable String headers,
    @Nullable String orderKey)
    implements Serializable {
  /** Copies the record's bytes. */
  static Rejection of(Reason reason, String detail, RawRecord record, @Nullable String orderKey) {
    return new Rejection(
        reason,
        detail,
        record.copyOfKey(),
        record.copyOfValue(),
        record.partition(),
        record.offset(),
        record.timestamp(),
        RejectedRecord.headersOf(record),
        orderKey);
  }

  long size() {
    return (long) detail.length()
        + (key == null ? 0 : key.length)
        + (value == null ? 0 : value.length)
        + (headers == null ? 0 : headers.length());
  }

  Rejection withDetail(String more) {
    return new Rejection(
        reason, detail + more, key, value, partition, offset, timestamp, headers, orderKey);
  }

  /** In the order of {@link Columns#REJECTED}. */
  InternalRow toRow(int dimensionsVersion, long sequence) {
    return new GenericInternalRow(
        new @Nullable Object[] {
          UTF8String.fromString(reason.label()),
          UTF8String.fromString(detail),
          key,
          value,
          partition,
          offset,
          dimensionsVersion,
          sequence,
          timestamp == RawRecord.NOT_KEPT ? null : timestamp,
          UTF8String.fromString(headers),
          UTF8String.fromString(orderKey)
        });
  }
}
