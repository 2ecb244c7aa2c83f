package kiosko.audit.check;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import kiosko.core.StoredJson;
import kiosko.core.kafka.Offsets;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.tables.commit.CommitId;
import kiosko.tables.snapshot.SnapshotStore;
import kiosko.tables.storage.OutFolder;
import org.apache.commons.io.function.Uncheck;
import org.apache.hadoop.fs.Path;
import org.jspecify.annotations.Nullable;

/**
 * What the last audit that passed has seen, for an incremental one to go on from. It is a cache:
 * without it, the next audit is a full one. Its component names are a stored format.
 *
 * @param pipelineHash since the pipeline decides what fails a verdict
 * @param end the offsets that the job had read
 * @param output null unless an output topic was checked
 */
record LastPass(
    CommitId commit,
    long atMillis,
    long pipelineHash,
    int dimensionsVersion,
    long snapshotsHash,
    Offsets end,
    List<AuditedFile> files,
    List<AuditedBlock> blocks,
    OutputCheck.@Nullable Checked output) {
  private static final int FORMAT_VERSION = 1;

  /**
   * {@code hasLegacy} if an earlier release stored any of its rows under a rule since corrected.
   */
  record AuditedBlock(Block.Key key, Tally.Stored tally, boolean hasLegacy) {}

  static long hashOf(Pipeline pipeline) {
    return Hashing.farmHashFingerprint64().hashString(pipeline.source().text(), UTF_8).asLong();
  }

  /** Of the stored snapshots up to that version, by which the rows that passed were checked. */
  static long hashOfSnapshots(OutFolder out, int lastVersion) {
    Hasher hash = Hashing.farmHashFingerprint64().newHasher();
    for (int version = 1; version <= lastVersion; version++) {
      hash.putString(new SnapshotStore(out).contentTag(version) + ",", UTF_8);
    }
    return hash.hash().asLong();
  }

  /** Empty if there is none, or it is damaged. */
  static Optional<LastPass> read(OutFolder out) {
    return Uncheck.get(() -> out.storage().readBytes(file(out)))
        .flatMap(bytes -> StoredJson.unpack(bytes, LastPass.class, FORMAT_VERSION));
  }

  static void delete(OutFolder out) throws IOException {
    out.storage().delete(List.of(file(out)));
  }

  void write(OutFolder out) throws IOException {
    out.storage().replace(file(out), StoredJson.pack(this, FORMAT_VERSION));
  }

  private static Path file(OutFolder out) {
    return out.state("last-pass.json.gz");
  }
}
