package kiosko.job.commit;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import kiosko.job.dedup.BlockPool;
import kiosko.job.dedup.BlockSummary.BlockKey;
import kiosko.job.dedup.DedupResult;
import kiosko.job.dedup.HeldBatch;
import kiosko.job.dedup.OrderDigest;
import kiosko.job.dedup.RowBlock;
import kiosko.job.enrich.RowLayout;
import kiosko.job.metrics.BatchPreview;
import kiosko.schemas.outcome.Reason;
import kiosko.schemas.value.Field;
import kiosko.spark.row.SparkTypes;
import kiosko.tables.commit.Columns;
import kiosko.tables.delta.DataFileWriter;
import kiosko.tables.delta.FileLayout;
import kiosko.tables.snapshot.DimensionSnapshot;
import kiosko.tables.storage.OutFolder;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.expressions.codegen.UnsafeRowWriter;
import org.apache.spark.unsafe.types.UTF8String;

/**
 * Writes one task's pages: each candidate goes to a file of {@code enriched} or of {@code
 * rejected}.
 */
public final class BatchWriter implements Serializable {
  private final RowLayout layout;
  private final FileLayout enriched;
  private final FileLayout rejected;
  private final BatchPreview.Shown shown;
  private final List<Field> fields;
  private final List<Integer> id;
  private final long sequence;
  private final Map<String, Integer> fieldSince;
  private final Map<Long, OrderDigest> originals;

  /** {@code originals} has, by id, the enriched orders that are known of those in conflict. */
  public BatchWriter(
      OutFolder out, DimensionSnapshot snapshot, long sequence, Map<Long, OrderDigest> originals) {
    this.layout = RowLayout.of(snapshot);
    this.enriched = Columns.enrichedLayout(out, snapshot);
    this.rejected = Columns.rejectedLayout(out);
    this.shown = BatchPreview.Shown.of(snapshot);
    this.fields = snapshot.pipeline().fields();
    this.id = snapshot.pipeline().id().stream().map(enriched.columns()::fieldIndex).toList();
    this.sequence = sequence;
    this.fieldSince = snapshot.fieldSince();
    this.originals = originals;
  }

  public HeldBatch.Written write(Iterator<RowBlock> blocks, Map<BlockKey, DedupResult> results)
      throws IOException {
    BatchPreview.Collector preview = new BatchPreview.Collector(shown, layout.width());
    List<RowBlock> done = new ArrayList<>();
    try (DataFileWriter toEnriched = enriched.newFile(sequence);
        DataFileWriter toRejected = rejected.newFile(sequence)) {
      while (blocks.hasNext()) {
        RowBlock block = blocks.next();
        if (done.size() < BlockPool.MAX_PER_TASK && block.isPooled()) {
          done.add(block);
        }
        DedupResult repeats = results.getOrDefault(block.summary().key(), new DedupResult());
        RowBlock.Cursor cursor = block.rows(layout);
        while (cursor.advance()) {
          UnsafeRow row = cursor.row();
          Reason reason = cursor.reason(layout, repeats);
          if (reason == null) {
            row.setLong(layout.sequence(), sequence);
            toEnriched.write(row);
            preview.add(row);
          } else {
            toRejected.write(rejection(row, reason));
          }
        }
      }
      HeldBatch.Written written =
          new HeldBatch.Written(
              toEnriched.finish().stream().toList(),
              toRejected.finish().stream().toList(),
              preview.finish());
      done.forEach(RowBlock::release);
      return written;
    }
  }

  /** In the order of {@link Columns#REJECTED}. */
  private UnsafeRow rejection(UnsafeRow candidate, Reason reason) {
    UnsafeRowWriter row = new UnsafeRowWriter(Columns.REJECTED.size(), 256);
    row.resetRowWriter();
    row.write(0, UTF8String.fromString(reason.label()));
    row.write(1, detail(candidate, reason));
    copyBytes(candidate, layout.key(), row, 2);
    copyBytes(candidate, layout.value(), row, 3);
    row.write(4, candidate.getInt(layout.partition()));
    row.write(5, candidate.getLong(layout.offset()));
    row.write(6, candidate.getInt(layout.dimensionsVersion()));
    row.write(7, sequence);
    return row.getRow();
  }

  private static void copyBytes(UnsafeRow from, int source, UnsafeRowWriter to, int target) {
    if (from.isNullAt(source)) {
      to.setNullAt(target);
    } else {
      to.write(target, from.getBinary(source));
    }
  }

  private UTF8String detail(UnsafeRow candidate, Reason reason) {
    return switch (reason) {
      case MALFORMED -> candidate.getUTF8String(layout.malformed());
      case UNMATCHED -> candidate.getUTF8String(layout.unmatched());
      case DUPLICATE ->
          UTF8String.fromString(idOf(candidate) + " is already enriched, with the same fields");
      case CONFLICT ->
          UTF8String.fromString(
              idOf(candidate) + " is already enriched, with other fields" + differences(candidate));
    };
  }

  private String differences(UnsafeRow conflict) {
    OrderDigest original = originals.get(conflict.getLong(layout.fingerprint()));
    return original == null ? "" : ": " + original.differences(conflict, fields, fieldSince);
  }

  private String idOf(UnsafeRow candidate) {
    return id.stream()
        .map(i -> fields.get(i).name() + " " + SparkTypes.text(candidate, i, fields.get(i).type()))
        .collect(joining(", "));
  }
}
