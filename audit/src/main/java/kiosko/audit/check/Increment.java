package kiosko.audit.check;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;
import static kiosko.core.text.Text.format;
import static org.apache.spark.sql.functions.col;

import com.google.common.base.Suppliers;
import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import kiosko.audit.check.LastPass.AuditedBlock;
import kiosko.core.failure.Setting;
import kiosko.core.kafka.OffsetRange;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.simulator.verdict.NotReadAgain;
import kiosko.tables.commit.Columns;
import kiosko.tables.commit.CommitRecord;
import kiosko.tables.commit.CommittedState;
import kiosko.tables.commit.PinnedTables;
import kiosko.tables.correction.Correction;
import kiosko.tables.correction.CorrectionLog;
import kiosko.tables.delta.TableFiles;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/**
 * Which blocks of offsets an audit reads, and what it takes over from the last pass for the others.
 *
 * <p>It reads each block with new offsets, or with a row in a file that is new, gone or changed. So
 * what a compaction or a retry has moved is compared with the topic again, and every other block
 * has exactly the rows that passed.
 */
final class Increment {
  private final @Nullable LastPass last;
  private final Supplier<List<AuditedFile>> files;
  private final @Nullable Set<Block.Key> blocks;
  private final Optional<String> whyFull;

  private Increment(
      @Nullable LastPass last,
      Supplier<List<AuditedFile>> files,
      @Nullable Set<Block.Key> blocks,
      Optional<String> whyFull) {
    this.last = last;
    this.files = files;
    this.blocks = blocks;
    this.whyFull = whyFull;
  }

  /**
   * {@code tables} are the readable files of {@code pinned}. Unless an increment is {@code wanted}
   * and possible, the audit is a full one.
   */
  static Increment of(
      SparkSession spark,
      PinnedTables pinned,
      List<TableFiles> tables,
      Pipeline pipeline,
      boolean wanted) {
    Optional<LastPass> stored = wanted ? LastPass.read(pinned.out()) : Optional.empty();
    Optional<String> whyFull =
        stored.isEmpty()
            ? Optional.of("no earlier pass is on record")
            : whyUnusable(stored.get(), pinned, pipeline);
    LastPass last = whyFull.isEmpty() ? stored.orElseThrow() : null;
    Map<String, AuditedFile> known =
        last == null ? Map.of() : Maps.uniqueIndex(last.files(), AuditedFile::name);
    Supplier<List<AuditedFile>> files =
        Suppliers.memoize(
            () ->
                tables.stream()
                    .flatMap(table -> AuditedFile.survey(spark, table, known).stream())
                    .toList());
    return new Increment(
        last,
        files,
        last == null ? null : blocksToRead(last, files.get(), pinned.record().state()),
        whyFull.filter(unused -> wanted));
  }

  private static Optional<String> whyUnusable(
      LastPass last, PinnedTables pinned, Pipeline pipeline) {
    CommitRecord commit = pinned.record();
    if (commit.lacks(last.commit()) || !commit.state().consumed().end().reaches(last.end())) {
      return Optional.of("the tables no longer have the commit of the last pass");
    }
    if (last.snapshotsHash() != LastPass.hashOfSnapshots(pinned.out(), last.dimensionsVersion())) {
      return Optional.of("a dimension snapshot has changed since the last pass");
    }
    return last.pipelineHash() == LastPass.hashOf(pipeline)
        ? Optional.empty()
        : Optional.of("the pipeline has changed since the last pass");
  }

  private static Set<Block.Key> blocksToRead(
      LastPass last, List<AuditedFile> files, CommittedState state) {
    Set<Block.Key> blocks = new HashSet<>();
    Sets.symmetricDifference(Set.copyOf(last.files()), Set.copyOf(files))
        .forEach(file -> blocks.addAll(file.blocks()));
    for (OffsetRange range : last.end().rangesTo(state.consumed().end())) {
      LongStream.rangeClosed(range.from() >> Block.BITS, (range.until() - 1) >> Block.BITS)
          .forEach(index -> blocks.add(new Block.Key(range.partition(), index)));
    }
    boolean dimensionsChanged = state.dimensionsVersion() != last.dimensionsVersion();
    for (AuditedBlock block : last.blocks()) {
      // A legacy row can excuse a new conflict, and only reading it again says which it is.
      if (block.hasLegacy() || (dimensionsChanged && block.tally().counts().unmatched() > 0)) {
        blocks.add(block.key());
      }
    }
    return blocks;
  }

  /** Whether orders were erased after the last pass. False in a full audit. */
  boolean followsErasureIn(CorrectionLog log) {
    long passed = last == null ? Long.MAX_VALUE : last.commit().sequence();
    return log.corrections().stream()
        .anyMatch(done -> done.kind() == Correction.Kind.ERASE && done.commitSequence() > passed);
  }

  /** An increment that reads these blocks too. */
  Increment plus(List<Block.Key> more) {
    Set<Block.Key> all = new HashSet<>(requireNonNull(blocks));
    all.addAll(more);
    return new Increment(last, files, all, whyFull);
  }

  /** Null if the audit is a full one. */
  @Nullable Set<Block.Key> blocks() {
    return blocks;
  }

  boolean includes(Block.Key block) {
    return blocks == null || blocks.contains(block);
  }

  /** Every file of both tables. In a full audit, the first call reads them. */
  List<AuditedFile> files() {
    return files.get();
  }

  /** The rows of {@link #blocks}, and perhaps others. Not for a full audit. */
  Dataset<Row> rowsOf(TableFiles table, Function<TableFiles, Dataset<Row>> read) {

    Set<String> wanted =
        files().stream()
            .filter(file -> file.blocks().stream().anyMatch(this::includes))
            .map(AuditedFile::name)
            .collect(toSet());
    Dataset<Row> rows =
        read.apply(table.only(file -> wanted.contains(AuditedFile.nameOf(table, file))));
    // This lets Parquet skip the older pages of a large file.
    long lowest =
        requireNonNull(blocks).stream().mapToLong(block -> block.range().from()).min().orElse(0);
    return lowest > 0 ? rows.where(col(Columns.OFFSET).geq(lowest)) : rows;
  }

  /** How far the output topic need not be read again. */
  Optional<OutputCheck.Checked> output() {
    return Optional.ofNullable(last).map(LastPass::output);
  }

  /** The blocks that are not read again. */
  List<AuditedBlock> takenOver() {
    return last == null
        ? List.of()
        : last.blocks().stream().filter(block -> !includes(block.key())).toList();
  }

  /** A sentence for each file whose content has changed, which a data file's never does. */
  List<String> changedFiles() {
    if (last == null) {
      return List.of();
    }
    Map<String, AuditedFile> now = Maps.uniqueIndex(files(), AuditedFile::name);
    return last.files().stream()
        .filter(file -> !now.getOrDefault(file.name(), file).contentTag().equals(file.contentTag()))
        .map(
            file ->
                format(
                    "The file %s has changed since the last pass. Restore it; or, if the tables were only copied, verify without %s.",
                    file.name(), Setting.INCREMENTAL))
        .toList();
  }

  /** Null if the audit is a full one. */
  @Nullable NotReadAgain notReadAgain() {
    return last == null
        ? null
        : new NotReadAgain(
            last.commit().sequence(),
            Instant.ofEpochSecond(last.atMillis() / 1000),
            takenOver().stream().mapToLong(block -> block.tally().counts().records()).sum(),
            Sets.intersection(Set.copyOf(last.files()), Set.copyOf(files())).size());
  }

  /** Present if an incremental audit was wanted, and this is not one. */
  Optional<String> note() {
    return whyFull.map(why -> format("This audit has read everything, since %s.", why));
  }
}
