package kiosko.job.source;

import static java.util.Comparator.comparing;
import static kiosko.core.failure.Setting.OUT;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.get;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.sha2;

import com.google.common.hash.Hashing;
import com.google.common.primitives.Longs;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kiosko.core.failure.RefusedException;
import kiosko.core.kafka.KafkaConnection;
import kiosko.core.kafka.OffsetRange;
import kiosko.core.kafka.RangeReader;
import kiosko.core.kafka.TopicState;
import kiosko.job.source.decode.Chunk;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;
import kiosko.schemas.wire.RawRecord;
import kiosko.spark.row.InternalRows;
import kiosko.spark.row.SparkTypes;
import kiosko.tables.commit.Columns;
import kiosko.tables.commit.CommittedState;
import kiosko.tables.commit.Table;
import kiosko.tables.commit.TableCommitter;
import kiosko.tables.delta.DataFile;
import kiosko.tables.delta.TableFiles;
import kiosko.tables.snapshot.DimensionSnapshot;
import kiosko.tables.snapshot.SnapshotStore;
import kiosko.tables.storage.OutFolder;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;

/**
 * Checks that the topic still holds the last records that the job read. Its id and its length
 * cannot show that: a broker may have no topic ids, or may have lost its last records and been sent
 * others.
 */
final class TailCheck {
  private static final int OFFSETS_PER_PARTITION = 8;
  private static final long MAX_ROWS_SEARCHED = 20_000_000;

  /** The ordinal of the first column after a row's partition and offset. */
  private static final int CONTENT = 2;

  private record Position(int partition, long offset) {}

  private final TableCommitter tables;
  private final OutFolder out;
  private final TopicState topic;
  private final CommittedState state;
  private final Function<Pipeline, Optional<Chunk>> newDecoder;
  private final List<OffsetRange> tails;
  private final Map<Position, Predicate<RawRecord>> expected = new HashMap<>();
  private final Map<Integer, Pipeline> pipelines = new HashMap<>();

  TailCheck(
      TableCommitter tables, TopicState topic, Function<Pipeline, Optional<Chunk>> newDecoder) {
    this.tables = tables;
    this.out = tables.out();
    this.topic = topic;
    this.state = tables.state();
    this.newDecoder = newDecoder;
    this.tails =
        state.consumed().start().max(topic.earliest()).rangesTo(state.consumed().end()).stream()
            .map(
                read ->
                    new OffsetRange(
                        read.partition(),
                        Math.max(read.from(), read.until() - OFFSETS_PER_PARTITION),
                        read.until()))
            .toList();
  }

  void require(SparkSession spark, KafkaConnection kafka, DimensionSnapshot snapshot) {
    if (tails.isEmpty()) {
      return;
    }
    if (state.counts().enriched() > 0) {
      expectIds(newest(Table.ENRICHED).read(spark, Columns.enriched(snapshot)), snapshot);
    }
    if (state.counts().rejected() > 0) {
      expectValues(newest(Table.REJECTED).read(spark, Columns.REJECTED));
    }
    try (RangeReader<byte[]> reader = RangeReader.committed(kafka, topic.name())) {
      for (OffsetRange tail : tails) {
        // An open transaction would block the read. It began after all that the job has read.
        long until = Math.min(tail.until(), topic.stable().at(tail.partition()));
        reader.read(
            new OffsetRange(tail.partition(), tail.from(), Math.max(tail.from(), until)),
            record -> requireExpected(RawRecord.ofBytes(record)));
      }
    }
  }

  /** Only the newest files are searched, so the cost does not grow with the table. */
  private TableFiles newest(Table table) {
    long lowest = tails.stream().mapToLong(OffsetRange::from).min().orElseThrow();
    TableFiles all = tables.files(table);
    List<DataFile> newestFirst =
        all.files().stream()
            .filter(file -> file.bounds(Columns.OFFSET).upperEndpoint() >= lowest)
            .sorted(
                comparing((DataFile file) -> file.bounds(Columns.SEQUENCE).upperEndpoint())
                    .reversed())
            .toList();
    return all.only(
        DataFile.inGroups(newestFirst, MAX_ROWS_SEARCHED).stream().findFirst().orElse(List.of()));
  }

  private void requireExpected(RawRecord record) {
    Position position = new Position(record.partition(), record.offset());
    if (!expected.getOrDefault(position, any -> true).test(record)) {
      throw new RefusedException(
          "Topic %s has another record at partition %d, offset %d than %s was filled from: it was deleted and recreated, or Kafka lost records and has been sent others since. Restore the topic, or give it a new %s.",
          topic.name(), position.partition(), position.offset(), out, OUT);
    }
  }

  private void expectValues(Dataset<Row> rejected) {
    for (UnsafeRow row : lastRows(rejected, Stream.of(sha2(col(Columns.VALUE), 256)))) {
      String hash = row.isNullAt(CONTENT) ? null : row.getString(CONTENT);
      expected.put(
          positionOf(row),
          record ->
              Objects.equals(
                  hash,
                  record.value() == null
                      ? null
                      : Hashing.sha256().hashBytes(record.value().duplicate()).toString()));
    }
  }

  /**
   * Only an id's text and whole numbers are compared, and only if the record can still be decoded.
   */
  private void expectIds(Dataset<Row> enriched, DimensionSnapshot snapshot) {
    List<Field> id =
        snapshot.pipeline().idFields().stream()
            .filter(field -> field.type().isWholeNumber() || field.type().equals(ValueType.STRING))
            .toList();
    Stream<Column> columns =
        Stream.concat(
            Stream.of(SparkTypes.columns(Field.names(id))),
            Stream.of(Columns.versionOfFields(snapshot.isCorrected())));
    Map<Integer, Optional<Chunk>> decoders = new HashMap<>();
    for (UnsafeRow row : lastRows(enriched, columns)) {
      int version = row.getInt(CONTENT + id.size());
      // An earlier release may have read the id by a rule since corrected.
      if (version <= snapshot.lastLegacyVersion()) {
        continue;
      }
      Pipeline pipeline =
          pipelines.computeIfAbsent(
              version, key -> new SnapshotStore(out).readWithoutRows(key).pipeline());
      decoders
          .computeIfAbsent(version, key -> newDecoder.apply(pipeline))
          .ifPresent(
              decoder ->
                  expected.put(
                      positionOf(row), record -> mayBeSame(row, record, decoder, pipeline, id)));
    }
  }

  private static boolean mayBeSame(
      UnsafeRow row, RawRecord record, Chunk decoder, Pipeline pipeline, List<Field> id) {

    decoder.decode(List.of(record));
    return !decoder.isOrder(0)
        || IntStream.range(0, id.size())
            .allMatch(
                i ->
                    Objects.equals(
                        SparkTypes.get(row, CONTENT + i, id.get(i).type()),
                        decoder.columns().column(pipeline.ordinalOf(id.get(i).name())).get(0)));
  }

  private List<UnsafeRow> lastRows(Dataset<Row> table, Stream<Column> content) {
    long[] from = new long[topic.partitions()];
    Arrays.fill(from, Long.MAX_VALUE);
    tails.forEach(tail -> from[tail.partition()] = tail.from());

    Column offset = col(Columns.OFFSET);
    return InternalRows.of(
            table

                // The next condition implies this one, but only this one lets Parquet skip pages.
                .where(offset.geq(Longs.min(from)))
                .where(offset.geq(get(lit(from), col(Columns.PARTITION))))
                .select(
                    Stream.concat(Stream.of(col(Columns.PARTITION), offset), content)
                        .toArray(Column[]::new)))
        .map(UnsafeRow::copy)
        .collect();
  }

  private static Position positionOf(UnsafeRow row) {
    return new Position(row.getInt(0), row.getLong(1));
  }
}
