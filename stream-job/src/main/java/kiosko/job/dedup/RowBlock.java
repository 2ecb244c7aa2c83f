package kiosko.job.dedup;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.AbstractIterator;
import java.io.Serializable;
import java.util.Iterator;
import java.util.Map;
import java.util.Optional;
import kiosko.job.dedup.BlockSummary.BlockKey;
import kiosko.job.enrich.RowLayout;
import kiosko.job.metrics.SendTimes;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.unsafe.Platform;
import org.jspecify.annotations.Nullable;

/**
 * Consecutive rows of one Kafka partition, packed into one array. A batch of a million rows is then
 * a few hundred objects, which cost the garbage collector and Spark's cache next to nothing.
 */
final class RowBlock implements Serializable {

  private static final int MIN_BYTES = 1 << 16;

  private byte @Nullable [] bytes;
  private final int used;
  private final BlockSummary summary;

  private RowBlock(byte[] bytes, int used, BlockSummary summary) {
    this.bytes = bytes;
    this.used = used;
    this.summary = summary;
  }

  /**
   * The rows of each Kafka partition must come in the order of their offsets. If {@code maxBytes}
   * limits a partition, all rows must be of that one, since packing ends at its limit.
   */
  static Iterator<RowBlock> pack(
      Iterator<UnsafeRow> rows, RowLayout layout, Map<Integer, Long> maxBytes) {
    return new Packer(rows, layout, maxBytes);
  }

  BlockSummary summary() {
    return summary;
  }

  synchronized byte[] bytes() {
    return requireNonNull(bytes, "The block has already been written");
  }

  int used() {
    return used;
  }

  /** A task that reads it after this fails, and the job recovers as from any lost block. */
  synchronized void release() {
    Optional.ofNullable(bytes).ifPresent(BlockPool::give);
    bytes = null;
  }

  /** Points the row at the one that starts at that position, and returns the next one's. */
  static int point(UnsafeRow row, byte[] bytes, int position) {
    long address = (long) Platform.BYTE_ARRAY_OFFSET + position;
    row.pointTo(bytes, address + Long.BYTES, Platform.getInt(bytes, address));
    return position + Long.BYTES + row.getSizeInBytes();
  }

  private static final class Packer extends AbstractIterator<RowBlock> {
    private final Iterator<UnsafeRow> rows;
    private final RowLayout layout;
    private final Map<Integer, Long> maxBytes;
    private @Nullable UnsafeRow waiting;
    private int capacity = MIN_BYTES;
    private long packedBytes;
    private @Nullable Long stoppedAt;

    Packer(Iterator<UnsafeRow> rows, RowLayout layout, Map<Integer, Long> maxBytes) {
      this.maxBytes = maxBytes;
      this.rows = rows;
      this.layout = layout;
    }

    @Override
    protected @Nullable RowBlock computeNext() {
      UnsafeRow row = waiting != null ? waiting : nextRow();
      if (row == null || stoppedAt != null) {
        return endOfData();
      }
      BlockKey key = new BlockKey(row.getInt(layout.partition()), row.getLong(layout.offset()));

      byte[] bytes = BlockPool.take(Math.max(capacity, Long.BYTES + row.getSizeInBytes()));
      SendTimes sent = new SendTimes();
      FingerprintBatch fingerprints = new FingerprintBatch(layout.contentHashes());
      int used = 0;
      int malformed = 0;
      int tombstones = 0;
      int unmatched = 0;
      String firstProblem = null;
      for (; row != null && fits(row, key, bytes.length - used); row = nextRow()) {
        long address = (long) Platform.BYTE_ARRAY_OFFSET + used;
        Platform.putInt(bytes, address, row.getSizeInBytes());
        row.writeToMemory(bytes, address + Long.BYTES);
        used += Long.BYTES + row.getSizeInBytes();
        if (!row.isNullAt(layout.sentAt()) && row.getLong(layout.sentAt()) > 0) {
          sent.add(row.getLong(layout.sentAt()) / 1000);
        }
        if (!row.isNullAt(layout.malformed())) {
          malformed++;
          if (row.isNullAt(layout.value())) {
            tombstones++;
          } else if (firstProblem == null) {
            firstProblem = row.getString(layout.malformed());
          }
        } else if (!row.isNullAt(layout.unmatched())) {
          unmatched++;
        } else {
          fingerprints.add(row, layout.fingerprint());
        }
      }
      waiting = row;
      packedBytes += bytes.length;
      if (row != null && packedBytes >= maxBytes.getOrDefault(key.partition(), Long.MAX_VALUE)) {
        stoppedAt = row.getLong(layout.offset());
      }
      capacity = used > bytes.length / 2 ? Math.min(BlockPool.BYTES, capacity * 2) : capacity;
      return new RowBlock(
          bytes,
          used,
          new BlockSummary(
              key,
              fingerprints.trimmed(),
              malformed,
              tombstones,
              unmatched,
              firstProblem,
              sent,
              bytes.length,
              stoppedAt));
    }

    private boolean fits(UnsafeRow row, BlockKey key, int free) {
      return row.getInt(layout.partition()) == key.partition()
          && Long.BYTES + row.getSizeInBytes() <= free;
    }

    private @Nullable UnsafeRow nextRow() {
      return rows.hasNext() ? rows.next() : null;
    }
  }
}
