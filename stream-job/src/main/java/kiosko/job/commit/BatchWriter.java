package kiosko.job.commit;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import kiosko.job.dedup.ClassifiedRows;
import kiosko.job.dedup.OrderDigest;
import kiosko.job.enrich.RowLayout;
import kiosko.job.metrics.BatchPreview;
import kiosko.schemas.outcome.Reason;
import kiosko.schemas.value.Field;
import kiosko.spark.row.SparkTypes;
import kiosko.tables.commit.Columns;
import kiosko.tables.delta.DataFile;
import kiosko.tables.delta.DataFileWriter;
import kiosko.tables.delta.FileLayout;
import kiosko.tables.snapshot.DimensionSnapshot;
import kiosko.tables.storage.OutFolder;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.expressions.codegen.UnsafeRowWriter;
import org.apache.spark.unsafe.types.UTF8String;

/** Writes one task's rows: each goes to a new file of {@code enriched} or of {@code rejected}. */
final class BatchWriter implements Serializable {
  private final RowLayout layout;
  private final FileLayout enriched;
  private final FileLayout rejected;
  private final BatchPreview.Shown shown;
  private final List<Field> fields;
  private final List<Integer> id;
  private final long sequence;
  private final Map<String, Integer> fieldSince;
  private final Map<Long, OrderDigest> originals;

  /** The files that rows went to, and a preview of them for the console. */
  record Written(List<DataFile> enriched, List<DataFile> rejected, BatchPreview preview)
      implements Serializable {
    static final Written NOTHING = new Written(List.of(), List.of(), BatchPreview.NOTHING);

    Written plus(Written other) {
      return new Written(
          Stream.concat(enriched.stream(), other.enriched.stream()).toList(),
          Stream.concat(rejected.stream(), other.rejected.stream()).toList(),
          preview.plus(other.preview));
    }
  }

  /** {@code originals} are the enriched orders, by id, that the batch's conflicts repeat. */
  BatchWriter(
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

  Written write(ClassifiedRows rows) throws IOException {
    BatchPreview.Collector preview = new BatchPreview.Collector(shown, layout.width());
    try (DataFileWriter toEnriched = enriched.newFile(sequence);
        DataFileWriter toRejected = rejected.newFile(sequence)) {
      while (rows.advance()) {
        UnsafeRow row = rows.row();
        Reason reason = rows.reason();
        if (reason == null) {
          row.setLong(layout.sequence(), sequence);
          toEnriched.write(row);
          preview.add(row);
        } else {
          toRejected.write(rejection(row, reason));
        }
      }
      Written written =
          new Written(
              toEnriched.finish().stream().toList(),
              toRejected.finish().stream().toList(),
              preview.finish());
      rows.release();
      return written;
    }
  }

  /** In the order of {@link Columns#REJECTED}. */
  private UnsafeRow rejection(UnsafeRow source, Reason reason) {
    UnsafeRowWriter row = new UnsafeRowWriter(Columns.REJECTED.size(), 256);
    row.resetRowWriter();
    row.write(0, UTF8String.fromString(reason.label()));
    row.write(1, detail(source, reason));
    copyBytes(source, layout.key(), row, 2);
    copyBytes(source, layout.value(), row, 3);
    row.write(4, source.getInt(layout.partition()));
    row.write(5, source.getLong(layout.offset()));
    row.write(6, source.getInt(layout.dimensionsVersion()));
    row.write(7, sequence);
    return row.getRow();
  }

  private static void copyBytes(UnsafeRow from, int ordinal, UnsafeRowWriter to, int target) {
    if (from.isNullAt(ordinal)) {
      to.setNullAt(target);
    } else {
      to.write(target, from.getBinary(ordinal));
    }
  }

  private UTF8String detail(UnsafeRow source, Reason reason) {
    return switch (reason) {
      case MALFORMED -> source.getUTF8String(layout.malformed());
      case UNMATCHED -> source.getUTF8String(layout.unmatched());
      case DUPLICATE ->
          UTF8String.fromString(idOf(source) + " is already enriched, with the same fields");
      case CONFLICT ->
          UTF8String.fromString(
              idOf(source) + " is already enriched, with other fields" + differences(source));
    };
  }

  private String differences(UnsafeRow conflict) {
    OrderDigest original = originals.get(conflict.getLong(layout.fingerprint()));
    return original == null ? "" : ": " + original.differences(conflict, fields, fieldSince);
  }

  private String idOf(UnsafeRow source) {
    return id.stream()
        .map(i -> fields.get(i).name() + " " + SparkTypes.text(source, i, fields.get(i).type()))
        .collect(joining(", "));
  }
}
