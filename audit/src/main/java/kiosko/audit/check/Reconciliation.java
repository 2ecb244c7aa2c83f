package kiosko.audit.check;

import static kiosko.core.text.Text.format;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import kiosko.core.kafka.Offsets;
import kiosko.producer.generate.DataSet;
import kiosko.simulator.verdict.Finding;
import kiosko.simulator.verdict.Finding.Kind;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.broadcast.Broadcast;
import org.jspecify.annotations.Nullable;
import scala.Tuple2;

/**
 * Shows that each record is in exactly one table, once, and unchanged, or else is filtered or
 * erased.
 *
 * <p>Both sides add up a hash of every record by block of offsets. Equal sums mean equal records,
 * so one lost and one doubled cannot cancel out. Only blocks whose sums differ are read again,
 * record by record.
 */
record Reconciliation(BlockChecksums tables, SeedSightings topic) {
  private record Place(long offset, int item) {
    static Place of(Block.Entry row) {
      return new Place(row.offset(), row.item());
    }
  }

  /** {@code earliest} is where the topic now starts. */
  static Reconciliation run(
      AuditInput input, Offsets earliest, boolean compacted, List<DataSet> seeds) {
    AuditScope whole = AuditScope.of(input.consumed, earliest, input.increment.blocks());
    BlockChecksums tables = new BlockChecksums();
    scanTables(
        input, whole, scan -> tables.merge(scan.fold(new BlockChecksums(), BlockChecksums::merge)));
    Broadcast<BlockChecksums> shared = input.context.broadcast(tables.compressed());
    TopicScan.Result topic =
        TopicScan.of(input, whole, shared, seeds).reduce(TopicScan.Result::merge);

    Set<Block.Key> differing = tables.differingFrom(topic.checksums());
    if (!differing.isEmpty()) {
      tables.findings.addAll(secondPass(input, whole.narrowedTo(differing), shared, compacted));
    }
    tables.findings.addAll(HiddenChangeCheck.run(input, whole, shared));
    topic
        .checksums()
        .blocks
        .forEach(
            (key, block) -> {
              Tally tally = tables.blocks.computeIfAbsent(key, unused -> new Block()).tally;
              tally.filtered = block.tally.filtered;
              tally.erased = block.tally.erased;
            });
    return new Reconciliation(tables, topic.sightings());
  }

  private static void scanTables(
      AuditInput input, AuditScope scope, Consumer<JavaRDD<BlockChecksums>> action) {
    input.forEachEnrichedSpan(
        (model, rows) -> action.accept(EnrichedScan.of(rows, model, scope, input)));
    action.accept(RejectedScan.of(input.auditedRejected, scope));
  }

  private static Findings secondPass(
      AuditInput input, AuditScope scope, Broadcast<BlockChecksums> tables, boolean compacted) {
    List<JavaRDD<BlockChecksums>> tableScans = new ArrayList<>();
    scanTables(input, scope, tableScans::add);
    AuditScope compactable = compacted ? scope : null;
    return byBlock(TopicScan.of(input, scope, tables, List.of()).map(TopicScan.Result::checksums))
        .cogroup(byBlock(tableScans.stream().reduce(JavaRDD::union).orElseThrow()))
        .map(both -> compare(both._1().partition(), both._2()._1(), both._2()._2(), compactable))
        .fold(new Findings(), Findings::addAll);
  }

  private static JavaPairRDD<Block.Key, Block> byBlock(JavaRDD<BlockChecksums> scans) {
    return scans.flatMapToPair(
        scan ->
            scan.blocks.entrySet().stream()
                .map(entry -> new Tuple2<>(entry.getKey(), entry.getValue()))
                .iterator());
  }

  /** Within {@code compactable}, a row without a record is put down to log compaction. */
  private static Findings compare(
      int partition,
      Iterable<Block> inTopic,
      Iterable<Block> inTables,
      @Nullable AuditScope compactable) {
    Findings findings = new Findings();
    Map<Place, Block.Entry> records = new HashMap<>();
    inTopic.forEach(block -> block.entries.forEach(entry -> records.put(Place.of(entry), entry)));
    Set<Place> unseen = new HashSet<>(records.keySet());
    Set<Long> stored = new HashSet<>();
    for (Block block : inTables) {
      for (Block.Entry row : block.entries) {
        Block.Entry record = records.get(Place.of(row));
        stored.add(row.offset());
        boolean isFirstCopy = unseen.remove(Place.of(row));
        if (record == null && records.containsKey(new Place(row.offset(), 0))) {
          findings.add(
              new Finding(
                  Kind.WRONG,
                  partition,
                  row.offset(),
                  format("has a row for item %d, which its record does not give", row.item())));
        } else if (record == null) {
          boolean compacted = compactable != null && compactable.wasRead(partition, row.offset());
          findings.add(
              new Finding(
                  compacted ? Kind.COMPACTED : Kind.WRONG,
                  partition,
                  row.offset(),
                  "is a row with no committed record behind it"));
        } else if (record.hash() != row.hash()) {
          findings.add(difference(partition, record, row));
        } else if (!isFirstCopy && row.item() > 0) {
          findings.add(
              new Finding(
                  Kind.DOUBLED,
                  partition,
                  row.offset(),
                  format("has item %d more than once", row.item())));
        }
      }
    }
    for (Place place : unseen) {
      findings.add(
          new Finding(
              Kind.MISSING,
              partition,
              place.offset,
              !stored.contains(place.offset)
                  ? "is in the topic, but in neither table"
                  : format("lacks the row of item %d", place.item)));
    }
    return findings;
  }

  private static Finding difference(int partition, Block.Entry record, Block.Entry row) {
    Block.Legacy today = record.legacy();
    if (today == null || (today.refusal() == null && !today.equals(row.legacy()))) {
      return new Finding(
          Kind.WRONG, partition, row.offset(), "differs from its record in the topic");
    }
    String problem =
        today.refusal() == null
            ? "has a value that today's rules read differently"
            : "would be malformed today: " + today.refusal();
    return new Finding(Kind.LEGACY_ROW, partition, row.offset(), problem);
  }
}
