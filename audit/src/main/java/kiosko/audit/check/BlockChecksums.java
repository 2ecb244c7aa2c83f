package kiosko.audit.check;

import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Sets;
import java.io.Serializable;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import kiosko.simulator.verdict.Finding;
import kiosko.simulator.verdict.Finding.Kind;
import org.jspecify.annotations.Nullable;

/** What a scan keeps: for each block a sum and at most a bit a record, and the errors found. */
final class BlockChecksums implements Serializable {
  final Map<Block.Key, Block> blocks = new HashMap<>();
  final Findings findings = new Findings();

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

  /**
   * Counts a row of a table, and returns its block. One whose record has expired has nothing to be
   * compared with.
   */
  Block addRow(int partition, int version, Block.Entry row, AuditScope scope) {
    long offset = row.offset();
    Block block = blockAt(partition, offset);
    if (row.item() == 0 && !block.place(offset, version)) {
      doubled(partition, offset);
    }
    if (scope.hasExpired(partition, offset)) {
      block.tally.expired += row.item() == 0 ? 1 : 0;
    } else {
      block.add(row.hash());
      if (scope.isSecondPass()) {
        block.entries.add(row);
      }
    }
    return block;
  }

  BlockChecksums merge(BlockChecksums other) {
    other.blocks.forEach(
        (key, block) ->
            blocks
                .computeIfAbsent(key, unused -> new Block())
                .merge(block, key, offset -> doubled(key.partition(), offset)));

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

  Tally total() {
    Tally total = new Tally();
    blocks.values().forEach(block -> total.add(block.tally.stored()));
    return total;
  }

  private void doubled(int partition, long offset) {
    findings.add(new Finding(Kind.DOUBLED, partition, offset, "is in the tables more than once"));
  }
}
