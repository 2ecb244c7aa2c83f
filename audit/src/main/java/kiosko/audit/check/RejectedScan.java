package kiosko.audit.check;

import static java.util.stream.Collectors.toMap;

import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import kiosko.schemas.outcome.Reason;
import kiosko.spark.row.InternalRows;
import kiosko.tables.commit.Columns;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.unsafe.types.UTF8String;

/** Hashes each rejected record's raw key and value, to be compared with the topic. */
final class RejectedScan {
  private RejectedScan() {}

  static JavaRDD<BlockChecksums> of(Dataset<Row> rejected, AuditScope scope) {
    return InternalRows.of(
            rejected.select(
                Columns.PARTITION, Columns.OFFSET, Columns.KEY, Columns.VALUE, Columns.REASON))
        .mapPartitions(rows -> List.of(scan(rows, scope)).iterator());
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
        long hash = RowHash.ofRaw(offset, row.getBinary(2), row.getBinary(3));
        checksums.addRow(partition, offset, Block.REJECTED, hash, null, scope);
        Reason reason = reasons.get(row.getUTF8String(4));
        if (reason != null) {
          checksums.countRejected(reason, !row.isNullAt(3));
        }
      }
    }
    return checksums.compressed();
  }
}
