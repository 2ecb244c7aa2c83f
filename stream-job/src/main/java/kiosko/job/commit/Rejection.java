package kiosko.job.commit;

import java.io.Serializable;
import java.nio.ByteBuffer;
import kiosko.job.source.decode.Chunk;
import kiosko.schemas.outcome.Reason;
import org.apache.kafka.clients.consumer.ConsumerRecord;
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
    long offset)
    implements Serializable {
  /** Copies the record's bytes. */
  static Rejection of(Reason reason, String detail, ConsumerRecord<ByteBuffer, ByteBuffer> record) {
    return new Rejection(
        reason,
        detail,
        Chunk.bytesOf(record.key()),
        Chunk.bytesOf(record.value()),
        record.partition(),
        record.offset());
  }

  Rejection withDetail(String more) {
    return new Rejection(reason, detail + more, key, value, partition, offset);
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
          sequence
        });
  }
}
