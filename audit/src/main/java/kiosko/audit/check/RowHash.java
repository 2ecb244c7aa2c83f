package kiosko.audit.check;

import kiosko.spark.row.InternalRows;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** A 64-bit hash of a record's offset and content, to be summed with those of its block. */
final class RowHash {
  private static final long NULL = 0x6A09E667F3BCC909L;

  private RowHash() {}

  static long ofOrder(long offset, @Nullable Object[] values, int fields) {
    long hash = offset;
    for (int i = 0; i < fields; i++) {
      hash = mix(hash, values[i]);
    }
    return hash;
  }

  static long ofRaw(long offset, byte @Nullable [] key, byte @Nullable [] value) {
    return mix(
        mix(~offset, key == null ? null : UTF8String.fromBytes(key)),
        value == null ? null : UTF8String.fromBytes(value));
  }

  private static long mix(long hash, @Nullable Object value) {
    if (value instanceof UTF8String text) {
      return InternalRows.hash(text, hash);
    }
    if (value instanceof Decimal decimal) {
      return decimal.precision() <= Decimal.MAX_LONG_DIGITS()
          ? InternalRows.hash(decimal.toUnscaledLong(), hash)
          : InternalRows.hash(
              UTF8String.fromBytes(decimal.toJavaBigDecimal().unscaledValue().toByteArray()), hash);
    }
    if (value instanceof Double number) {
      return InternalRows.hash(Double.doubleToLongBits(number), hash);
    }
    if (value instanceof Number number) {
      return InternalRows.hash(number.longValue(), hash);
    }
    return InternalRows.hash(value == null ? NULL : value.hashCode(), ~hash);
  }
}
