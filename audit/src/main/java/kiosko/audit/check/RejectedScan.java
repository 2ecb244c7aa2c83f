package kiosko.audit.check;

import static java.util.stream.Collectors.toMap;

import com.google.common.collect.Iterators;
import java.util.Iterator;
import java.util.Map;
import java.util.stream.Stream;
import kiosko.schemas.outcome.Reason;
import kiosko.schemas.wire.RawRecord;
import kiosko.spark.row.InternalRows;
import kiosko.tables.commit.Columns;
import kiosko.tables.commit.RejectedRecord;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.unsafe.types.UTF8String;

/** Hashes each rejected record's raw parts, to be compared with the topic. */
final class RejectedScan {
  private RejectedScan() {}

  static JavaRDD<BlockChecksums> of(Dataset<Row> rejected, AuditScope scope) {
    return InternalRows.of(RejectedRecord.select(rejected, Columns.REASON))
        .mapPartitions(
            rows -> Iterators.transform(scope.inParts(rows, 1), part -> scan(part, scope)));
  }

  private static BlockChecksums scan(Iterator<UnsafeRow> rows, AuditScope scope) {
    Map<UTF8String, Reason> reasons =
        Stream.of(Reason.values())
            .collect(toMap(reason -> UTF8String.fromString(reason.label()), reason -> reason));
    BlockChecksums checksums = new BlockChecksums();
    while (rows.hasNext()) {
      UnsafeRow row = rows.next();
      int partition = row.getInt(0);
      long offset = row.getLong(1);
      if (scope.includes(partition, offset)) {
        RawRecord record = RejectedRecord.read(row);
        boolean whole = record.timestamp() != RawRecord.NOT_KEPT;
        Block block =
            checksums.addRow(
                partition,
                whole ? Block.REJECTED : Block.REJECTED_BARE,
                new Block.Entry(offset, 0, RowHash.ofRaw(record, whole), null),
                scope);
        Reason reason = reasons.get(row.getUTF8String(RejectedRecord.COLUMNS.size()));
        if (reason != null) {
          block.tally.countRejected(reason, record.value() != null);
        }
      }
    }
    return checksums.compressed();
  }
}
