package kiosko.audit.check;

import static kiosko.core.text.Text.format;

import java.io.Serializable;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import kiosko.core.kafka.KafkaConnection;
import kiosko.core.kafka.OffsetRange;
import kiosko.core.kafka.RangeReader;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;
import kiosko.schemas.wire.RawRecord;
import kiosko.simulator.verdict.Finding;
import kiosko.spark.column.ValueHashes;
import kiosko.spark.session.Shared;
import kiosko.tables.correction.ErasedOrders;
import kiosko.tables.correction.ErasureLookup;
import kiosko.tables.correction.Erasures;
import kiosko.tables.publish.RowPosition;
import kiosko.tables.publish.RowPositions;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/**
 * Hashes the rows between two positions, once as {@code enriched} has them and once as the output
 * topic does. Of a restated row only the last publication counts, and of an erased one none.
 *
 * @param latest the last row that the topic may have
 */
record OutputScans(
    KafkaConnection kafka,
    OutputDecoder.Source decoders,
    RowPositions positions,
    RowPosition after,
    RowPosition upTo,
    RowPosition latest,
    Shared<Superseded> superseded,
    Erasures erasures)
    implements Serializable {
  interface Sink {
    void accept(RowPosition row, long hash);
  }

  /**
   * What a task has found that needs no comparison.
   *
   * @param disorder the records that come before one that they should follow
   * @param resumeAt the offset of the first record past {@code upTo}, or of the end
   */
  record Seen(Findings findings, Findings disorder, int partition, long resumeAt)
      implements Serializable {}

  /** The batch has the columns of a record, in their order. */
  void scan(ColumnarBatch batch, Sink sink) {
    List<Field> columns = decoders.history().get(0);
    long[][] values = new long[columns.size()][];
    for (int i = 0; i < values.length; i++) {
      values[i] = ValueHashes.of(batch.column(i), batch.numRows());
      if (columns.get(i).type().kind() == ValueType.Kind.DOUBLE) {
        values[i] =
            LongStream.of(values[i])
                .map(bits -> bits == Double.doubleToLongBits(-0.0) ? 0 : bits)
                .toArray();
      }
    }
    long[] hashes =
        RowHash.ofRows(
            new long[batch.numRows()], values, IntStream.range(0, values.length).toArray());
    for (int row = 0; row < hashes.length; row++) {
      RowPosition position = positions.of(batch, row);
      if (isWanted(position)) {
        sink.accept(position, hashes[row]);
      }
    }
  }

  Seen scan(OffsetRange range, Sink sink) {
    TopicReader task = new TopicReader(sink, range.until());
    try (RangeReader<ByteBuffer> reader = RangeReader.inPlace(kafka, topic())) {
      reader.read(range, record -> task.take(RawRecord.of(record)));
    }
    return new Seen(task.findings, task.disorder, range.partition(), task.resumeAt);
  }

  String topic() {
    return decoders.publish().topic();
  }

  Finding finding(Finding.Kind kind, RowPosition row, String problem) {
    return new Finding(kind, row.partition(), row.offset(), problem + " topic " + topic());
  }

  private boolean isWanted(RowPosition row) {
    return row.follows(after) && !row.follows(upTo);
  }

  private final class TopicReader {
    final Findings findings = new Findings();
    final Findings disorder = new Findings();
    long resumeAt;
    private final Sink sink;
    private final OutputDecoder decoder = new OutputDecoder(decoders);

    private final Superseded restated = superseded.value();
    private final ErasureLookup erased = erasures.newLookup();
    private final int[] id = erased.ordinalsIn(Field.names(decoders.history().get(0)));
    private RowPosition previous = after;

    TopicReader(Sink sink, long end) {
      this.sink = sink;
      this.resumeAt = end;
    }

    void take(RawRecord record) {
      try {
        compare(record, decoder.row(record));
      } catch (BadValueException e) {
        // Negated, the partition cannot be taken for one of the input topic.
        findings.add(
            new Finding(
                Finding.Kind.WRONG,
                -1 - record.partition(),
                record.offset(),
                format(
                    "partition %d, offset %d of topic %s is not a row that the job published: %s",
                    record.partition(), record.offset(), topic(), e.detail())));
      }
    }

    private void compare(RawRecord record, @Nullable Object[] row) {
      RowPosition position = positions.of(row);
      if (position.follows(latest)) {
        throw new BadValueException("the publisher has not reached its commit");
      }
      if (!position.follows(previous)) {
        disorder.add(finding(Finding.Kind.WRONG, position, "is out of order, or repeated, in"));
      }
      previous = position;
      if (position.follows(upTo)) {
        resumeAt = Math.min(resumeAt, record.offset());
      }
      if (isWanted(position)) {
        if (!decoder.hasKeyOf(record, row)) {
          findings.add(finding(Finding.Kind.WRONG, position, "has the wrong key in"));
        }

        if (!restated.contains(position)
            && (erasures.isEmpty() || erased.of(row, id) != ErasedOrders.REMOVED)) {
          sink.accept(position, RowHash.ofOrder(0, row, row.length));
        }
      }
    }
  }
}
