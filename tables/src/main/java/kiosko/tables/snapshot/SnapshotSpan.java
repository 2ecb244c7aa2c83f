package kiosko.tables.snapshot;

import java.io.Serializable;
import java.util.List;
import kiosko.inputs.dimension.RowLifetimes;

/**
 * A snapshot with all rows, and the deltas that follow it. They differ only in their dimensions'
 * rows, so one pass can check all that was enriched under them.
 *
 * @param last the last of them, whose dimensions have every row that any had
 * @param lifetimes for each dimension
 */
public record SnapshotSpan(int first, DimensionSnapshot last, List<RowLifetimes> lifetimes)
    implements Serializable {}
