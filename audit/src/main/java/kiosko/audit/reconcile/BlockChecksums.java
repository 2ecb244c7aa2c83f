package kiosko.audit.reconcile;

import static kiosko.core.text.Text.counted;

import java.io.Serializable;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import kiosko.audit.finding.Findings;
import kiosko.schemas.outcome.Counts;
import kiosko.schemas.outcome.Reason;
import kiosko.simulator.verdict.Finding;
import kiosko.simulator.verdict.Finding.Kind;
import org.jspecify.annotations.Nullable;

/**
 * All that a scan keeps: a sum and at most a bit a record for each block, and what it found wrong.
 */
public final class BlockChecksums implements Serializable {
  private final Map<Block.Key, Block> blocks = new HashMap<>();
  private final Findings findings = new Findings();
  private final Map<Reason, Long> rejected = new EnumMap<>(Reason.class);
  private final Map<String, Long> lacking = new TreeMap<>();
  private long enriched;
  private long expired;
  private transient Block.@Nullable Key lastKey;
  private transient @Nullable Block lastBlock;

  Block blockAt(int partition, long offset) {
    if (lastBlock == null
        || lastKey == null
        || lastKey.partition() != partition
        || lastKey.index() != offset >> Block.BITS) {
      lastKey = new Block.Key(partition, offset >> Block.BITS);
      lastBlock = blocks.computeIfAbsent(lastKey, unused -> new Block());
    }
    return lastBlock;
  }

  /** Counts a row of a table. One whose record has expired has nothing to be compared with. */
  void addRow(
      int partition,
      long offset,
      int version,
      long hash,
      Block.@Nullable Legacy legacy,
      AuditScope scope) {
    Block block = blockAt(partition, offset);
    if (!block.place(offset, version)) {
      doubled(partition, offset);
    }
    if (scope.hasExpired(partition, offset)) {
      expired++;
    } else {
      block.add(hash);
      if (scope.isSecondLook()) {
        block.keep(new Block.Entry(offset, hash, legacy));
      }
    }
  }

  void countEnriched() {
    enriched++;
  }

  /** {@code what} completes "orders with". */
  void countLacking(String what) {
    lacking.merge(what, 1L, Long::sum);
  }

  void count(Reason reason) {
    rejected.merge(reason, 1L, Long::sum);
  }

  public BlockChecksums merge(BlockChecksums other) {
    other.blocks.forEach(
        (key, block) ->
            blocks
                .computeIfAbsent(key, unused -> new Block())
                .merge(block, key, offset -> doubled(key.partition(), offset)));
    other.rejected.forEach((reason, count) -> rejected.merge(reason, count, Long::sum));
    other.lacking.forEach((what, count) -> lacking.merge(what, count, Long::sum));
    enriched += other.enriched;
    expired += other.expired;
    findings.addAll(other.findings);
    return this;
  }

  BlockChecksums compressed() {
    blocks.values().forEach(Block::compress);
    return this;
  }

  Map<Block.Key, Block> blocks() {
    return blocks;
  }

  public Findings findings() {
    return findings;
  }

  public Counts counts() {
    return Counts.of(enriched, reason -> rejected.getOrDefault(reason, 0L));
  }

  /** Enriched orders that a total passes over, or cannot place, each kind as a phrase. */
  public List<String> incomplete() {
    return lacking.entrySet().stream()
        .map(kind -> counted(kind.getValue(), "order") + " with " + kind.getKey())
        .toList();
  }

  public long expired() {
    return expired;
  }

  private void doubled(int partition, long offset) {
    findings.add(
        new Finding(Kind.DOUBLED, partition, offset, null, "is in the tables more than once"));
  }
}
