package kiosko.core.text;

import com.google.common.base.Utf8;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** Checks UTF-8 that is mostly ASCII, eight bytes at a time. */
public final class Utf8Text {
  private static final VarHandle LONGS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.nativeOrder());
  private static final long HIGH_BITS = 0x8080808080808080L;

  private Utf8Text() {}

  public static boolean isWellFormed(byte[] bytes, int start, int end) {
    int at = start;
    while (at < end) {
      if (at + Long.BYTES <= end && ((long) LONGS.get(bytes, at) & HIGH_BITS) == 0) {
        at += Long.BYTES;
      } else if (bytes[at] >= 0) {
        at++;
      } else {
        int run = at;
        while (at < end && bytes[at] < 0) {
          at++;
        }
        if (!Utf8.isWellFormed(bytes, run, at - run)) {
          return false;
        }
      }
    }
    return true;
  }
}
