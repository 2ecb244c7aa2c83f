package kiosko.audit.check;

import static java.util.Comparator.naturalOrder;
import static java.util.stream.Collectors.toMap;
import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.format;

import com.google.common.collect.Comparators;
import com.google.common.collect.Maps;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import kiosko.core.kafka.OffsetRange;
import kiosko.core.kafka.Offsets;
import kiosko.core.kafka.RangeReader;
import kiosko.core.kafka.TopicAdmin;
import kiosko.core.kafka.TopicState;
import kiosko.schemas.pipeline.RegistryUrl;
import kiosko.schemas.registry.SchemaRegistry;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.Field;
import kiosko.schemas.wire.RawRecord;
import kiosko.simulator.verdict.Finding;
import kiosko.simulator.verdict.Finding.Kind;
import kiosko.simulator.verdict.PublishedCounts;
import kiosko.spark.column.ColumnarScans;
import kiosko.spark.row.SparkTypes;
import kiosko.spark.session.Shared;
import kiosko.tables.commit.Columns;
import kiosko.tables.publish.PositionTopic;
import kiosko.tables.publish.PublishedColumns;
import kiosko.tables.publish.RowPosition;
import kiosko.tables.publish.RowPositions;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;
import scala.Tuple2;

/**
 * Shows that the output topic has each row of {@code enriched} once, with its values, its key and
 * in order, up to the publisher's position. It compares sums of hashes by block, and single rows
 * only in the blocks that differ.
 */
final class OutputCheck {
  /** How far an audit has checked the topic. Its component names are a stored format. */
  record Checked(String topicId, RowPosition last, Offsets resumeAt) {}

  /** {@code checked} is null if nothing was compared. */
  record Result(
      PublishedCounts counts, Findings findings, List<String> notes, @Nullable Checked checked) {}

  private record Sums(Map<Block.Key, Long> byBlock, List<OutputScans.Seen> seen)
      implements Serializable {
    Sums() {
      this(new HashMap<>(), new ArrayList<>());
    }

    void add(RowPosition row, long hash) {
      byBlock.merge(blockOf(row), hash, Long::sum);
    }

    Sums merge(Sums other) {
      other.byBlock.forEach((block, sum) -> byBlock.merge(block, sum, Long::sum));
      seen.addAll(other.seen);
      return this;
    }
  }

  /** The copies of one row, and the exclusive or of their hashes. */
  private record Copies(int inTable, int inTopic, long hashes) implements Serializable {
    Copies plus(Copies other) {
      return new Copies(inTable + other.inTable, inTopic + other.inTopic, hashes ^ other.hashes);
    }
  }

  private final AuditInput input;
  private final TopicAdmin admin;
  private final PinnedOutput output;
  private final String name;
  private final Findings findings = new Findings();
  private final List<String> notes = new ArrayList<>();

  private OutputCheck(AuditInput input, TopicAdmin admin, PinnedOutput output) {
    this.input = input;
    this.admin = admin;
    this.output = output;
    this.name = output.publish().topic();
  }

  static Result run(AuditInput input, TopicAdmin admin, PinnedOutput output) {
    return new OutputCheck(input, admin, output).run();
  }

  private Result run() {
    PositionTopic.Stored stored = output.stored();
    TopicState topic = output.topic();
    long rows = stored == null ? 0 : stored.position().rows();
    Checked checked = null;
    if (stored != null && topic != null) {
      if (!stored.position().isWithin(input.snapshots.out(), input.commit)) {
        failWholeTopic(
            "was published from other tables, or from commits that these no longer have");
      } else if (!stored.hasRecordsOf(output.publish())) {
        failWholeTopic(
            "was published in another format, or with another key, than the pipeline now has");
      } else {
        checked = compare(topic, stored.position().last());
      }
    } else if (topic != null
        && output.latest().equals(RowPosition.START)
        && new PositionTopic(admin, name).hasHadRecords(topic)) {
      failWholeTopic("has records that no position of the publisher accounts for");
    }
    long behind = Math.max(0, input.commit.state().rowsToFollow() - rows);
    if (behind > 0) {
      notes.add(
          format(
              "Topic %s is checked as far as it has got, which is %s behind enriched. If it stays there, status or the job says why.",
              name, counted(behind, "row")));
    }
    // The position also counts rows that a correction has since replaced or removed.
    long published = Math.max(0, input.commit.state().counts().rows() - behind);
    return new Result(new PublishedCounts(name, published, behind), findings, notes, checked);
  }

  private void failWholeTopic(String problem) {
    findings.add(new Finding(Kind.WRONG, -1, 0, "topic " + name + " " + problem));
  }

  private Checked compare(TopicState topic, RowPosition upTo) {
    Checked earlier =
        input
            .increment
            .output()
            .filter(last -> last.topicId.equals(topic.id()) && !last.last.follows(upTo))
            .orElse(new Checked(topic.id(), RowPosition.START, Offsets.NONE));
    // Retention may have moved on during the other checks.
    Offsets earliest = admin.require(name).earliest();
    Offsets start = earlier.resumeAt.max(earliest);
    List<OffsetRange> ranges = start.rangesTo(topic.stable());
    RegistryUrl registry = output.publish().registry();
    OutputDecoder.Source decoders =
        new OutputDecoder.Source(
            output.publish(),
            PublishedColumns.history(input.snapshots.out(), input.current.version()),
            registry == null
                ? null
                : new SchemaRegistry(registry.resolve(), name, input.kafka.clientProperties()));
    RowPositions positions = new RowPositions(decoders.history().get(0), input.current);

    RowPosition after = earlier.last;
    RowPosition mayBeGone = RowPosition.START;
    List<OffsetRange> expired = earlier.resumeAt.rangesTo(earliest);
    if (!expired.isEmpty()) {
      // Each partition is in order, so it has lost only rows that come before its first.
      Map<Integer, RowPosition> first = firstRows(ranges, new OutputDecoder(decoders), positions);
      after =
          Comparators.max(
              after,
              RowPosition.endOf(
                  first.values().stream().min(naturalOrder()).orElse(upTo).sequence() - 1));
      mayBeGone =
          expired.stream()
              .map(range -> first.getOrDefault(range.partition(), upTo))
              .max(naturalOrder())
              .orElseThrow();
      notes.add(
          format(
              "Retention has removed records of topic %s, so a row of commit %d or earlier may be absent from it.",
              name, mayBeGone.sequence()));
    }
    Optional<Boolean> compacted = admin.isCompacted(name);
    if (compacted.orElse(true)) {
      mayBeGone = upTo;
      notes.add(
          format(
              "Topic %s %s, so its records are checked, but a row may be absent from it.",
              name,
              compacted.isPresent()
                  ? "is compacted"
                  : "may be compacted, for all that can be known without DescribeConfigs"));
    }

    OutputScans scans =
        new OutputScans(
            input.kafka,
            decoders,
            positions,
            after,
            upTo,
            output.latest(),
            new Shared<>(input.spark, Superseded.in(input)),
            input.erasuresUnder(input.current));
    JavaRDD<ColumnarBatch> table =
        ColumnarScans.of(
            input
                .enriched
                .select(SparkTypes.columns(Field.names(decoders.history().get(0))))
                .where(
                    Columns.changedBetween(input.current, after.sequence() - 1, Long.MAX_VALUE)));
    JavaRDD<OffsetRange> partitions = input.context.parallelize(ranges, Math.max(1, ranges.size()));
    Sums sums = sums(scans, table, partitions);
    sums.seen.forEach(seen -> findings.addAll(seen.findings()));
    Set<Block.Key> differing =
        Set.copyOf(Maps.filterValues(sums.byBlock, sum -> sum != 0).keySet());
    if (!differing.isEmpty()) {
      findings.addAll(
          differences(scans, table, partitions, input.context.broadcast(differing), mayBeGone));
    }
    // A second copy is out of order too, and is better named as what it is.
    if (findings.examples().isEmpty()) {
      sums.seen.forEach(seen -> findings.addAll(seen.disorder()));
    }
    return new Checked(
        topic.id(),
        upTo,
        start.max(
            Offsets.of(
                sums.seen.stream()
                    .collect(toMap(OutputScans.Seen::partition, OutputScans.Seen::resumeAt)))));
  }

  private Map<Integer, RowPosition> firstRows(
      List<OffsetRange> ranges, OutputDecoder decoder, RowPositions positions) {
    Map<Integer, RowPosition> first = new HashMap<>();
    try (RangeReader<byte[]> reader = RangeReader.committed(input.kafka, name)) {
      for (OffsetRange range : ranges) {
        reader.readWhile(
            range,
            record -> {
              try {
                first.put(range.partition(), positions.of(decoder.row(RawRecord.ofBytes(record))));
                return false;
              } catch (BadValueException reportedByTheScan) {
                return true;
              }
            });
      }
    }
    return first;
  }

  private static Sums sums(
      OutputScans scans, JavaRDD<ColumnarBatch> table, JavaRDD<OffsetRange> partitions) {
    return table
        .mapPartitions(
            batches -> {
              Sums sums = new Sums();
              batches.forEachRemaining(batch -> scans.scan(batch, sums::add));
              return List.of(sums).iterator();
            })
        .union(
            partitions.map(
                range -> {
                  Sums sums = new Sums();
                  sums.seen.add(scans.scan(range, (row, hash) -> sums.add(row, -hash)));
                  return sums;
                }))
        .fold(new Sums(), Sums::merge);
  }

  private static Findings differences(
      OutputScans scans,
      JavaRDD<ColumnarBatch> table,
      JavaRDD<OffsetRange> partitions,
      Broadcast<Set<Block.Key>> blocks,
      RowPosition mayBeGone) {
    return table
        .flatMapToPair(batch -> copies(blocks.value(), 1, sink -> scans.scan(batch, sink)))
        .union(
            partitions
                .flatMap(range -> AuditScope.split(range, AuditScope.ROWS_KEPT).iterator())
                .flatMapToPair(range -> copies(blocks.value(), 0, sink -> scans.scan(range, sink))))
        .reduceByKey(Copies::plus)
        .aggregate(
            new Findings(),
            (found, row) -> {
              Copies copies = row._2();
              if (copies.inTopic == 0) {
                if (row._1().follows(mayBeGone)) {
                  found.add(scans.finding(Kind.MISSING, row._1(), "is not in"));
                }
              } else if (copies.inTable == 0) {
                found.add(scans.finding(Kind.WRONG, row._1(), "is not in enriched as it is in"));
              } else if (copies.inTopic > 1) {
                found.add(
                    scans.finding(Kind.DOUBLED, row._1(), "is " + copies.inTopic + " times in"));
              } else if (copies.hashes != 0) {
                found.add(scans.finding(Kind.WRONG, row._1(), "has other values in"));
              }
              return found;
            },
            Findings::addAll);
  }

  private static Iterator<Tuple2<RowPosition, Copies>> copies(
      Set<Block.Key> blocks, int inTable, Consumer<OutputScans.Sink> scan) {
    List<Tuple2<RowPosition, Copies>> copies = new ArrayList<>();
    scan.accept(
        (row, hash) -> {
          if (blocks.contains(blockOf(row))) {
            copies.add(new Tuple2<>(row, new Copies(inTable, 1 - inTable, hash)));
          }
        });
    return copies.iterator();
  }

  private static Block.Key blockOf(RowPosition row) {
    return Block.Key.of(row.partition(), row.offset());
  }
}
