package kiosko.inputs.file;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import kiosko.core.Limits;

/**
 * Splits bytes where {@link java.io.BufferedReader#readLine} would. That looks at each character in
 * turn, which takes nearly as long as parsing the line.
 */
final class LineBlocks {
  static final int BLOCK_BYTES = 1 << 20;

  private final InputStream in;
  private byte[] buffer = new byte[BLOCK_BYTES];
  private int filled;

  LineBlocks(InputStream in) {
    this.in = in;
  }

  /**
   * Empty at the end. A line past the limit of a record may be cut. Its first piece is still past
   * the limit, so the caller can refuse it.
   */
  List<byte[]> next() throws IOException {
    filled += in.readNBytes(buffer, filled, buffer.length - filled);
    boolean isLast = filled < buffer.length;
    // In this charset a char is a byte, and a string is searched with vector instructions.
    String text = new String(buffer, 0, filled, ISO_8859_1);
    List<byte[]> lines = new ArrayList<>();
    int start = 0;
    for (int feed = -1, carriageReturn = -1; start < filled; ) {
      feed = feed < start ? find(text, '\n', start) : feed;
      carriageReturn = carriageReturn < start ? find(text, '\r', start) : carriageReturn;
      int end = Math.min(feed, carriageReturn);
      if (end >= filled - 1 && !isLast && end - start <= Limits.MAX_RECORD_BYTES) {
        break;
      }
      lines.add(Arrays.copyOfRange(buffer, start, end));
      start = Math.min(filled, end + (text.startsWith("\r\n", end) ? 2 : 1));
    }
    if (lines.isEmpty() && !isLast) {
      buffer = Arrays.copyOf(buffer, 2 * buffer.length);
      return next();
    }
    filled -= start;
    System.arraycopy(buffer, start, buffer, 0, filled);
    if (buffer.length > BLOCK_BYTES && filled < BLOCK_BYTES) {
      buffer = Arrays.copyOf(buffer, BLOCK_BYTES);
    }
    return lines;
  }

  private static int find(String text, char wanted, int from) {
    int found = text.indexOf(wanted, from);
    return found < 0 ? text.length() : found;
  }
}
