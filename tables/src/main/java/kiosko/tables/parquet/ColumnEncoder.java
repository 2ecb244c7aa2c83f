package kiosko.tables.parquet;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.Arrays;
import java.util.Optional;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.bytes.HeapByteBufferAllocator;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.page.DictionaryPage;
import org.apache.parquet.column.page.PageWriter;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.column.values.ValuesWriter;
import org.apache.parquet.column.values.delta.DeltaBinaryPackingValuesWriterForLong;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.parquet.schema.Type;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.unsafe.Platform;
import org.jspecify.annotations.Nullable;

/**
 * Encodes one column of one row group into pages, straight from the bytes of Spark's rows.
 * Parquet's own column writer needs an object for every value, which costs a third of the job's
 * time.
 */
final class ColumnEncoder {
  private static final int PAGE_ROWS = 20_000;
  private static final int PAGE_BYTES = 1 << 20;

  private final int ordinal;
  private final PrimitiveType type;
  private final PrimitiveTypeName physical;
  private final boolean optional;
  private final boolean keepsBounds;
  private final PageWriter pages;
  private final ValueDictionary dictionary = new ValueDictionary();
  private final PlainValues plain = new PlainValues();
  private final @Nullable ValuesWriter deltas;

  private boolean usesDictionary;
  private int[] defined = new int[256];
  private int[] ids = new int[256];
  private int rows;
  private int values;
  private long min = Long.MAX_VALUE;
  private long max = Long.MIN_VALUE;

  /** A {@code distinct} column hardly repeats: it gets no dictionary, and its longs are deltas. */
  ColumnEncoder(
      int ordinal, PrimitiveType type, boolean distinct, boolean keepsBounds, PageWriter pages) {
    this.ordinal = ordinal;
    this.type = type;
    this.physical = type.getPrimitiveTypeName();
    this.optional = type.isRepetition(Type.Repetition.OPTIONAL);
    this.keepsBounds = keepsBounds;
    this.pages = pages;
    this.usesDictionary =
        !distinct
            && physical != PrimitiveTypeName.BOOLEAN
            && physical != PrimitiveTypeName.FIXED_LEN_BYTE_ARRAY;
    this.deltas =
        distinct && physical == PrimitiveTypeName.INT64
            ? new DeltaBinaryPackingValuesWriterForLong(
                1024, PAGE_BYTES, HeapByteBufferAllocator.getInstance())
            : null;
  }

  /** The row must lie in a byte array. */
  void add(UnsafeRow row) throws IOException {
    if (rows == ids.length) {
      defined = Arrays.copyOf(defined, Math.min(PAGE_ROWS, 4 * rows));
      ids = Arrays.copyOf(ids, defined.length);
    }
    if (!row.isNullAt(ordinal)) {
      addValue(row);
      defined[rows++] = 1;
      values++;
    } else if (optional) {
      defined[rows++] = 0;
    } else {
      throw new IllegalArgumentException(type.getName() + " cannot be null");
    }
    if (rows == PAGE_ROWS || (usesDictionary ? dictionary.isFull() : plain.size() >= PAGE_BYTES)) {
      writePage();
      usesDictionary &= !dictionary.isFull();
    }
  }

  long bufferedBytes() {
    return pages.getMemSize() + plain.size();
  }

  void finish() throws IOException {
    writePage();
    if (dictionary.size() > 0) {
      pages.writeDictionaryPage(
          new DictionaryPage(dictionary.bytes(), dictionary.size(), Encoding.PLAIN));
    }
  }

  private void addValue(UnsafeRow row) {
    if (physical == PrimitiveTypeName.BINARY
        || physical == PrimitiveTypeName.FIXED_LEN_BYTE_ARRAY) {
      // The field holds the offset of its bytes in the row, and their length.
      long place = row.getLong(ordinal);
      addBytes(
          (byte[]) row.getBaseObject(),
          (int) (row.getBaseOffset() - Platform.BYTE_ARRAY_OFFSET + (place >>> Integer.SIZE)),
          (int) place);
    } else if (physical == PrimitiveTypeName.BOOLEAN) {
      ids[values] = row.getBoolean(ordinal) ? 1 : 0;
    } else {
      boolean wide = physical != PrimitiveTypeName.INT32;
      addNumber(wide ? row.getLong(ordinal) : row.getInt(ordinal), wide);
    }
  }

  private void addBytes(byte[] source, int start, int length) {
    if (usesDictionary) {
      ids[values] = dictionary.idOfBinary(source, start, length);
    } else if (physical == PrimitiveTypeName.BINARY) {
      plain.addBinary(source, start, length);
    } else {
      plain.addWide(source, start, length, type.getTypeLength());
    }
  }

  /** A double comes as its bits. */
  private void addNumber(long number, boolean wide) {
    min = Math.min(min, number);
    max = Math.max(max, number);
    if (usesDictionary) {
      ids[values] = dictionary.idOfNumber(number, wide);
    } else if (deltas != null) {
      deltas.writeLong(number);
    } else if (wide) {
      plain.addLong(number);
    } else {
      plain.addInt((int) number);
    }
  }

  private void writePage() throws IOException {
    if (rows == 0) {
      return;
    }
    BytesInput levels = BytesInput.empty();
    if (optional) {
      BytesInput runs = BitPacking.hybrid(defined, rows, 1);
      levels = BytesInput.concat(BytesInput.fromInt((int) runs.size()), runs);
    }
    Encoding encoding = encoding();
    BytesInput page = BytesInput.concat(levels, encodedValues(encoding));
    pages.writePage(
        page, rows, rows, statistics(), null, null, Encoding.RLE, Encoding.RLE, encoding);
    plain.clear();
    Optional.ofNullable(deltas).ifPresent(ValuesWriter::reset);
    rows = 0;
    values = 0;
    min = Long.MAX_VALUE;
    max = Long.MIN_VALUE;
  }

  private Encoding encoding() {
    if (values > 0 && usesDictionary) {
      return Encoding.RLE_DICTIONARY;
    }
    return values > 0 && deltas != null ? Encoding.DELTA_BINARY_PACKED : Encoding.PLAIN;
  }

  private BytesInput encodedValues(Encoding encoding) {
    if (encoding == Encoding.RLE_DICTIONARY) {
      int width = Math.max(1, Integer.SIZE - Integer.numberOfLeadingZeros(dictionary.size() - 1));
      return BytesInput.concat(
          BytesInput.from(new byte[] {(byte) width}), BitPacking.hybrid(ids, values, width));
    }
    if (encoding == Encoding.DELTA_BINARY_PACKED) {
      return requireNonNull(deltas).getBytes();
    }
    return physical == PrimitiveTypeName.BOOLEAN
        ? BytesInput.from(BitPacking.packed(ids, values, 1))
        : plain.bytes();
  }

  private Statistics<?> statistics() {
    if (!keepsBounds) {
      return Statistics.noopStats(type);
    }
    Statistics<?> statistics = Statistics.createStats(type);
    statistics.incrementNumNulls(rows - values);
    for (long bound : values == 0 ? new long[0] : new long[] {min, max}) {
      if (physical == PrimitiveTypeName.INT32) {
        statistics.updateStats((int) bound);
      } else {
        statistics.updateStats(bound);
      }
    }
    return statistics;
  }
}
