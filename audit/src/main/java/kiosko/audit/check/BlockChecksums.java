package kiosko.audit.check;

import static java.util.stream.Collectors.toSet;
import static kiosko.core.text.Text.counted;

import com.google.common.collect.Sets;
import java.io.Serializable;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import kiosko.schemas.outcome.Counts;
import kiosko.schemas.outcome.Reason;
import kiosko.simulator.verdict.Finding;
import kiosko.simulator.verdict.Finding.Kind;
import org.jspecify.annotations.Nullable;

/** What a scan keeps: for each block a sum and at most a bit a record, and the errors found. */
final class BlockChecksums implements Serializable {
  final Map<Block.Key, Block> blocks = new HashMap<>();
  final Findings findings = new Findings();
  long enriched;
  long rows;
  long filtered;
  long tombstones;
  long expired;
  private final Map<Reason, Long> rejected = new EnumMap<>(Reason.class);
  private final Map<String, Long> lacking = new TreeMap<>();
  private transient Block.@Nullable Key lastKey;
  private transient @Nullable Block lastBlock;

  Block blockAt(int partition, long offset) {
    if (lastBlock == null
        || lastKey == null
        || lastKey.partition() != partition
        || lastKey.index() != offset >> Block.BITS) {
      lastKey = Block.Key.of(partition, offset);
      lastBlock = blocks.computeIfAbsent(lastKey, unused -> new Block());
    }
    return lastBlock;
  }

  /** Counts a row of a table. One whose record has expired has nothing to be compared with. */
  void addRow(int partition, int version, Block.Entry row, AuditScope scope) {
    long offset = row.offset();
    Block block = blockAt(partition, offset);
    if (row.item() == 0 && !block.place(offset, version)) {
      doubled(partition, offset);
    }
    if (scope.hasExpired(partition, offset)) {
      expired += row.item() == 0 ? 1 : 0;
    } else {
      block.add(row.hash());
      if (scope.isSecondPass()) {
        block.entries.add(row);
      }
    }
  }

  /** Counts an enriched row with {@code what}, such as "no revenue". */
  void countLacking(String what) {
    lacking.merge(what, 1L, Long::sum);
  }

  void countRejected(Reason reason, boolean hasValue) {
    tombstones += reason == Reason.MALFORMED && !hasValue ? 1 : 0;
    rejected.merge(reason, 1L, Long::sum);
  }

  BlockChecksums merge(BlockChecksums other) {
    other.blocks.forEach(
        (key, block) ->
            blocks
                .computeIfAbsent(key, unused -> new Block())
                .merge(block, key, offset -> doubled(key.partition(), offset)));
    other.rejected.forEach((reason, count) -> rejected.merge(reason, count, Long::sum));
    other.lacking.forEach((what, count) -> lacking.merge(what, count, Long::sum));
    enriched += other.enriched;
    rows += other.rows;
    filtered += other.filtered;
    tombstones += other.tombstones;
    expired += other.expired;
    findings.addAll(other.findings);
    return this;
  }

  /** The blocks that either side has, and in which the two differ. */
  Set<Block.Key> differingFrom(BlockChecksums other) {
    Block none = new Block();
    return Sets.union(blocks.keySet(), other.blocks.keySet()).stream()
        .filter(
            key -> !blocks.getOrDefault(key, none).agreesWith(other.blocks.getOrDefault(key, none)))
        .collect(toSet());
  }

  BlockChecksums compressed() {
    blocks.values().forEach(Block::compress);
    return this;
  }

  Counts counts() {
    return Counts.of(enriched, reason -> rejected.getOrDefault(reason, 0L)).with(filtered, rows);
  }

  /** Such as "3 orders with no revenue": totals leave those out, or cannot group them. */
  List<String> incomplete(String noun) {
    return lacking.entrySet().stream()
        .map(kind -> counted(kind.getValue(), noun) + " with " + kind.getKey())
        .toList();
  }

  private void doubled(int partition, long offset) {
    findings.add(new Finding(Kind.DOUBLED, partition, offset, "is in the tables more than once"));
  }
}
