package kiosko.audit.reconcile;

import static java.util.Objects.requireNonNull;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import kiosko.core.kafka.KafkaConnection;
import kiosko.core.kafka.OffsetRange;
import kiosko.core.kafka.RangeReader;
import kiosko.producer.generate.DataSet;
import kiosko.simulator.reference.CorrectedRules;
import kiosko.simulator.reference.ReferenceDecoder;
import kiosko.simulator.reference.ReferenceModel;
import kiosko.simulator.verdict.SeedSightings;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.jspecify.annotations.Nullable;

/** Hashes each record of the topic as the row that the tables say it became. */
final class TopicScan implements Serializable {
  private static final long OFFSETS_PER_TASK = 2_000_000;

  /** What the tasks saw. */
  record Result(BlockChecksums tally, long records, SeedSightings sightings)
      implements Serializable {
    Result merge(Result other) {
      return new Result(
          tally.merge(other.tally), records + other.records, sightings.merge(other.sightings));
    }
  }

  /** How the records of one snapshot are read. */
  private record Reading(ReferenceDecoder decoder, @Nullable CorrectedRules corrected) {}

  private final KafkaConnection kafka;
  private final String topic;
  private final AuditScope scope;
  private final Broadcast<BlockChecksums> tables;
  private final Map<Integer, ReferenceModel> rulesByVersion;
  private final List<DataSet> seeds;

  /** The rules need no dimension rows here. */
  TopicScan(
      KafkaConnection kafka,
      String topic,
      AuditScope scope,
      Broadcast<BlockChecksums> tables,
      Map<Integer, ReferenceModel> rulesByVersion,
      List<DataSet> seeds) {
    this.kafka = kafka;
    this.topic = topic;
    this.scope = scope;
    this.tables = tables;
    this.rulesByVersion = rulesByVersion;
    this.seeds = seeds;
  }

  JavaRDD<Result> run(JavaSparkContext context) {
    List<OffsetRange> pieces = new ArrayList<>();
    for (OffsetRange range : scope.ranges()) {
      for (long from = range.from(); from < range.until(); from += OFFSETS_PER_TASK) {
        pieces.add(
            new OffsetRange(
                range.partition(), from, Math.min(range.until(), from + OFFSETS_PER_TASK)));
      }
    }
    long offsets = pieces.stream().mapToLong(OffsetRange::size).sum();
    int cores = context.defaultParallelism();
    int tasks = cores * (int) (1 + offsets / OFFSETS_PER_TASK / cores);
    return context
        .parallelize(pieces, tasks)
        .mapPartitions(ranges -> List.of(read(ranges)).iterator());
  }

  private Result read(Iterator<OffsetRange> ranges) {
    BlockChecksums tally = new BlockChecksums();
    SeedSightings sightings = new SeedSightings(seeds);
    Map<Integer, Reading> readings = new HashMap<>();
    long[] records = {0};
    try (RangeReader reader = RangeReader.committed(kafka, topic)) {
      ranges.forEachRemaining(
          range ->
              reader.read(
                  range,
                  record -> {
                    add(record, tally.blockAt(record.partition(), record.offset()), readings);
                    sightings.see(record.key(), record.value());
                    records[0]++;
                  }));
    }
    return new Result(tally, records[0], sightings.compressed());
  }

  private void add(
      ConsumerRecord<byte[], byte[]> record, Block block, Map<Integer, Reading> readings) {
    Block placed =
        tables
            .value()
            .blocks()
            .get(new Block.Key(record.partition(), record.offset() >> Block.BITS));
    int version =
        placed == null ? Block.REJECTED : placed.versionAt(record.offset(), Block.REJECTED);
    Reading reading =
        version == Block.REJECTED ? null : readings.computeIfAbsent(version, this::reading);
    @Nullable Object[] order = reading == null ? null : reading.decoder.decode(record.value());
    long hash =
        order == null
            ? RowHash.ofRaw(record.offset(), record.key(), record.value())
            : RowHash.ofOrder(record.offset(), order, order.length);
    block.add(hash);
    if (scope.isSecondLook()) {
      CorrectedRules corrected = reading == null ? null : reading.corrected;
      Block.Legacy legacy = null;
      if (corrected != null) {
        legacy =
            order == null
                ? new Block.Legacy(hash, corrected.refusal(record.value()).orElse(null))
                : RowHash.ofLegacy(record.offset(), order, corrected);
      }
      block.keep(new Block.Entry(record.offset(), hash, legacy));
    }
  }

  private Reading reading(int version) {
    ReferenceModel rules = requireNonNull(rulesByVersion.get(version));
    return new Reading(rules.newDecoder(), rules.newCorrectedRules().orElse(null));
  }
}
