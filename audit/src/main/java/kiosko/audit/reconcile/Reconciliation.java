package kiosko.audit.reconcile;

import static java.util.stream.Collectors.toSet;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import kiosko.audit.finding.Findings;
import kiosko.audit.input.AuditInput;
import kiosko.core.kafka.KafkaConnection;
import kiosko.producer.generate.DataSet;
import kiosko.simulator.reference.ReferenceModel;
import kiosko.simulator.verdict.Finding;
import kiosko.simulator.verdict.Finding.Kind;
import kiosko.simulator.verdict.SeedSightings;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.jspecify.annotations.Nullable;
import scala.Tuple2;

/**
 * Shows that each record is in exactly one table, once, and unchanged.
 *
 * <p>Both sides add up a hash of every record by block of offsets. Equal sums mean equal records,
 * so one lost and one doubled cannot cancel out. Only blocks whose sums differ are read again,
 * record by record.
 */
public final class Reconciliation {
  /** The outcome. {@code records} counts those read from the topic. */
  public record Result(BlockChecksums tables, long records, SeedSightings sightings) {}

  private final AuditInput input;
  private final JavaSparkContext context;
  private final KafkaConnection kafka;
  private final AuditScope whole;

  public Reconciliation(AuditInput input, KafkaConnection kafka, AuditScope whole) {
    this.input = input;
    this.context = input.context();
    this.kafka = kafka;
    this.whole = whole;
  }

  public Result run(List<DataSet> seeds, boolean topicIsCompacted) {
    BlockChecksums tables = new BlockChecksums();
    input.forEachEnrichedVersion(
        (rules, rows) ->
            tables.merge(
                scanEnriched(rows, rules, whole)
                    .fold(new BlockChecksums(), BlockChecksums::merge)));
    tables.merge(
        RejectedScan.of(input.rejected(), whole).fold(new BlockChecksums(), BlockChecksums::merge));
    Broadcast<BlockChecksums> placed = context.broadcast(tables.compressed());
    TopicScan.Result topic = scanTopic(whole, placed, seeds).reduce(TopicScan.Result::merge);

    Set<Block.Key> differing =
        Stream.concat(tables.blocks().keySet().stream(), topic.tally().blocks().keySet().stream())
            .filter(
                key ->
                    !tables
                        .blocks()
                        .getOrDefault(key, new Block())
                        .agreesWith(topic.tally().blocks().getOrDefault(key, new Block())))
            .collect(toSet());
    if (!differing.isEmpty()) {
      tables.findings().addAll(lookAgain(whole.narrowedTo(differing), placed, topicIsCompacted));
    }
    return new Result(tables, topic.records(), topic.sightings());
  }

  private Findings lookAgain(
      AuditScope blocks, Broadcast<BlockChecksums> placed, boolean compacted) {
    List<JavaRDD<BlockChecksums>> tableScans =
        new ArrayList<>(List.of(RejectedScan.of(input.rejected(), blocks)));
    input.forEachEnrichedVersion(
        (rules, rows) -> tableScans.add(scanEnriched(rows, rules, blocks)));
    return byBlock(scanTopic(blocks, placed, List.of()).map(TopicScan.Result::tally))
        .cogroup(byBlock(tableScans.stream().reduce(JavaRDD::union).orElseThrow()))
        .map(
            block ->
                compare(
                    block._1().partition(),
                    block._2()._1(),
                    block._2()._2(),
                    compacted ? blocks : null))
        .fold(new Findings(), Findings::addAll);
  }

  private static JavaPairRDD<Block.Key, Block> byBlock(JavaRDD<BlockChecksums> tallies) {
    return tallies.flatMapToPair(
        tally ->
            tally.blocks().entrySet().stream()
                .map(entry -> new Tuple2<>(entry.getKey(), entry.getValue()))
                .iterator());
  }

  /** Within {@code compactable}, a row may have outlived its record. */
  private static Findings compare(
      int partition,
      Iterable<Block> inTopic,
      Iterable<Block> inTables,
      @Nullable AuditScope compactable) {
    Findings findings = new Findings();
    Map<Long, Block.Entry> records = new HashMap<>();
    inTopic.forEach(block -> block.entries().forEach(entry -> records.put(entry.offset(), entry)));
    Set<Long> unseen = new HashSet<>(records.keySet());
    for (Block block : inTables) {
      for (Block.Entry row : block.entries()) {
        Block.Entry record = records.get(row.offset());
        unseen.remove(row.offset());
        if (record == null) {
          boolean compacted = compactable != null && compactable.wasRead(partition, row.offset());
          findings.add(
              new Finding(
                  compacted ? Kind.COMPACTED : Kind.WRONG,
                  partition,
                  row.offset(),
                  null,
                  "is a row with no committed record behind it"));
        } else if (record.hash() != row.hash()) {
          findings.add(difference(partition, record, row));
        }
      }
    }
    unseen.forEach(
        offset ->
            findings.add(
                new Finding(
                    Kind.MISSING,
                    partition,
                    offset,
                    null,
                    "is in the topic, but in neither table")));
    return findings;
  }

  private static Finding difference(int partition, Block.Entry record, Block.Entry row) {
    Block.Legacy today = record.legacy();
    if (today == null || (today.refusal() == null && !today.equals(row.legacy()))) {
      return new Finding(
          Kind.WRONG, partition, row.offset(), null, "differs from its record in the topic");
    }
    return new Finding(
        Kind.LEGACY_ROW,
        partition,
        row.offset(),
        null,
        today.refusal() == null
            ? "has a value that today's rules read otherwise"
            : "would be malformed today: " + today.refusal());
  }

  private JavaRDD<BlockChecksums> scanEnriched(
      Dataset<Row> rows, Broadcast<ReferenceModel> rules, AuditScope scope) {
    return EnrichedScan.of(rows, rules, scope, input.record().sequence());
  }

  private JavaRDD<TopicScan.Result> scanTopic(
      AuditScope scope, Broadcast<BlockChecksums> placed, List<DataSet> seeds) {
    String topic = input.record().state().consumed().topic();
    return new TopicScan(kafka, topic, scope, placed, input.decodingRules(), seeds).run(context);
  }
}
