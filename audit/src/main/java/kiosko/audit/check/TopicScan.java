package kiosko.audit.check;

import static java.util.Objects.requireNonNull;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import kiosko.audit.check.AuditInput.SnapshotModel;
import kiosko.core.kafka.KafkaConnection;
import kiosko.core.kafka.OffsetRange;
import kiosko.core.kafka.RangeReader;
import kiosko.producer.generate.DataSet;
import kiosko.simulator.reference.ReferenceDecoder;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.broadcast.Broadcast;
import org.jspecify.annotations.Nullable;

/** Hashes each record of the topic as the row that the tables say it became. */
final class TopicScan {
  private static final long OFFSETS_PER_TASK = 2_000_000;

  /** What the tasks saw. */
  record Result(BlockChecksums checksums, SeedSightings sightings) implements Serializable {
    Result merge(Result other) {
      return new Result(checksums.merge(other.checksums), sightings.merge(other.sightings));
    }
  }

  /** How the records of one snapshot version are read. */
  private record Reading(ReferenceDecoder decoder, @Nullable CorrectedRules corrected) {}

  private final AuditScope scope;
  private final BlockChecksums tables;
  private final Map<Integer, SnapshotModel> models;
  private final Map<Integer, Reading> readings = new HashMap<>();
  private final Result result;
  // Neighbouring records mostly share their block and their snapshot.
  private @Nullable Block lastBlock;
  private int[] versions = {};
  private int lastVersion = Block.REJECTED;
  private @Nullable Reading reading;

  private TopicScan(
      AuditScope scope,
      BlockChecksums tables,
      Map<Integer, SnapshotModel> models,
      List<DataSet> seeds) {
    this.scope = scope;
    this.tables = tables;
    this.models = models;
    this.result = new Result(new BlockChecksums(), new SeedSightings(seeds));
  }

  static JavaRDD<Result> of(
      AuditInput input, AuditScope scope, Broadcast<BlockChecksums> tables, List<DataSet> seeds) {
    List<OffsetRange> pieces = new ArrayList<>();
    for (OffsetRange range : scope.ranges()) {
      for (long from = range.from(); from < range.until(); from += OFFSETS_PER_TASK) {
        long until = Math.min(range.until(), from + OFFSETS_PER_TASK);
        pieces.add(new OffsetRange(range.partition(), from, until));
      }
    }
    long offsets = pieces.stream().mapToLong(OffsetRange::size).sum();
    int cores = input.context.defaultParallelism();
    int tasks = cores * (int) (1 + offsets / OFFSETS_PER_TASK / cores);
    KafkaConnection kafka = input.kafka;
    String topic = input.consumed.topic();
    // Decoding needs no dimension rows.
    Map<Integer, SnapshotModel> models = new HashMap<>();
    for (int version : input.enrichedVersions) {
      models.put(version, input.modelOf(input.snapshots.readWithoutRows(version)));
    }
    JavaRDD<List<OffsetRange>> byTask = input.context.parallelize(pieces, tasks).glom();
    return byTask.map(
        ranges -> new TopicScan(scope, tables.value(), models, seeds).read(kafka, topic, ranges));
  }

  private Result read(KafkaConnection kafka, String topic, List<OffsetRange> ranges) {
    try (RangeReader reader = RangeReader.committed(kafka, topic)) {
      ranges.forEach(range -> reader.read(range, this::add));
    }
    result.sightings.compress();
    return result;
  }

  private void add(ConsumerRecord<byte[], byte[]> record) {
    long offset = record.offset();
    Block block = result.checksums.blockAt(record.partition(), offset);
    if (block != lastBlock) {
      lastBlock = block;
      versions =
          tables
              .blocks
              .getOrDefault(Block.Key.of(record.partition(), offset), new Block())
              .versions();
    }
    int version = versions[Block.within(offset)];
    if (version != lastVersion) {
      lastVersion = version;
      reading = version == Block.REJECTED ? null : readings.computeIfAbsent(version, this::reading);
    }
    @Nullable Object[] order = reading == null ? null : reading.decoder.decode(record.value());
    long hash =
        order == null
            ? RowHash.ofRaw(offset, record.key(), record.value())
            : RowHash.ofOrder(offset, order, order.length);
    block.add(hash);
    if (scope.isSecondPass()) {
      Block.Legacy legacy = null;
      if (reading != null && reading.corrected != null) {
        legacy =
            order == null
                ? new Block.Legacy(hash, reading.corrected.refusal(record.value()))
                : reading.corrected.legacyOf(offset, order);
      }
      block.entries.add(new Block.Entry(offset, hash, legacy));
    }
    result.sightings.see(record.key(), record.value());
  }

  private Reading reading(int version) {
    SnapshotModel model = requireNonNull(models.get(version));
    return new Reading(model.reference().newDecoder(), CorrectedRules.of(model));
  }
}
