package kiosko.job.dedup;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import kiosko.job.dedup.BlockSummary.BlockKey;
import kiosko.job.enrich.RowLayout;
import kiosko.schemas.outcome.Reason;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.jspecify.annotations.Nullable;

/** A cursor over one task's part of a {@link HeldBatch}, which says where each row belongs. */
public final class ClassifiedRows {
  private static final DedupResult NO_REPEATS = new DedupResult();

  private final Iterator<RowBlock> blocks;
  private final RowLayout layout;
  private final Map<BlockKey, DedupResult> results;
  private final UnsafeRow row;
  private final List<RowBlock> reusable = new ArrayList<>();
  private byte[] bytes = {};
  private int position;
  private int end;
  private DedupResult repeats = NO_REPEATS;
  private int order;
  private @Nullable Reason reason;

  ClassifiedRows(Iterator<RowBlock> blocks, RowLayout layout, Map<BlockKey, DedupResult> results) {
    this.blocks = blocks;
    this.layout = layout;
    this.results = results;
    this.row = new UnsafeRow(layout.width());
  }

  public boolean advance() {
    if (position == end && !openNextBlock()) {
      return false;
    }
    position = RowBlock.point(row, bytes, position);
    reason =
        !row.isNullAt(layout.malformed())
            ? Reason.MALFORMED
            : !row.isNullAt(layout.unmatched()) ? Reason.UNMATCHED : repeats.of(order++);
    return true;
  }

  public UnsafeRow row() {
    return row;
  }

  /** Why the row is rejected; null if it is enriched. */
  public @Nullable Reason reason() {
    return reason;
  }

  /** Gives the rows' memory to the next batch. They cannot be read again after this. */
  public void release() {
    reusable.forEach(RowBlock::release);
  }

  private boolean openNextBlock() {
    if (!blocks.hasNext()) {
      return false;
    }
    RowBlock block = blocks.next();
    bytes = block.bytes();
    position = 0;
    end = block.used();
    repeats = results.getOrDefault(block.summary().key(), NO_REPEATS);
    order = 0;
    if (bytes.length == BlockPool.BYTES && reusable.size() < BlockPool.MAX_PER_TASK) {
      reusable.add(block);
    }
    return true;
  }
}
