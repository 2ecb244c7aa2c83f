package kiosko.tables.commit;

import static org.apache.spark.sql.functions.col;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.collect.Streams;
import java.util.List;
import java.util.stream.Stream;
import kiosko.schemas.outcome.Reason;
import kiosko.schemas.wire.RawRecord;
import kiosko.spark.row.InternalRows;
import kiosko.spark.row.SparkTypes;
import kiosko.tables.delta.TableFiles;
import org.apache.commons.io.function.Uncheck;
import org.apache.kafka.common.header.Header;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.jspecify.annotations.Nullable;

/** The columns of {@code rejected} that hold a record as Kafka had it. */
public final class RejectedRecord {
  /** In the order in which {@link #read} takes them. */
  public static final List<String> COLUMNS =
      List.of(
          Columns.PARTITION,
          Columns.OFFSET,
          Columns.TIMESTAMP,
          Columns.KEY,
          Columns.VALUE,
          Columns.HEADERS);

  private static final ObjectMapper JSON = new ObjectMapper();

  /** Jackson writes the value in base64. */
  @SuppressWarnings("ArrayRecordComponent") // Headers are never compared.
  record StoredHeader(String key, byte @Nullable [] value) implements Header {}

  private RejectedRecord() {}

  /** Selects {@link #COLUMNS}, and then those named. */
  public static Dataset<Row> select(Dataset<Row> rejected, String... more) {
    return rejected.select(
        SparkTypes.columns(Stream.concat(COLUMNS.stream(), Stream.of(more)).toList()));
  }

  /** Copies the record out of a row that starts with {@link #COLUMNS}. */
  public static RawRecord read(InternalRow row) {
    List<Header> headers =
        row.isNullAt(5)
            ? List.of()
            : List.<Header>of(
                Uncheck.get(() -> JSON.readValue(row.getString(5), StoredHeader[].class)));
    return new RawRecord(
        row.getInt(0),
        row.getLong(1),
        row.isNullAt(2) ? RawRecord.NOT_KEPT : row.getLong(2),
        RawRecord.wrap(row.getBinary(3)),
        RawRecord.wrap(row.getBinary(4)),
        headers);
  }

  public static long countTombstones(SparkSession spark, TableFiles rejected) {
    Column isTombstone =
        col(Columns.VALUE).isNull().and(col(Columns.REASON).equalTo(Reason.MALFORMED.label()));
    return rejected.files().isEmpty()
        ? 0
        : InternalRows.of(
                rejected.read(spark, Columns.REJECTED).where(isTombstone).select(Columns.OFFSET))
            .count();
  }

  /** As JSON; null if it has none. */
  public static @Nullable String headersOf(RawRecord record) {
    List<StoredHeader> headers =
        Streams.stream(record.headers())
            .map(header -> new StoredHeader(header.key(), header.value()))
            .toList();
    return headers.isEmpty() ? null : JSON.valueToTree(headers).toString();
  }
}
