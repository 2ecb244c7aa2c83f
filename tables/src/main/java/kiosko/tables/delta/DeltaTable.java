package kiosko.tables.delta;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.toSet;
import static kiosko.core.text.Text.format;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.base.Suppliers;
import com.google.common.base.Throwables;
import com.google.common.collect.Maps;
import io.delta.kernel.Operation;
import io.delta.kernel.Snapshot;
import io.delta.kernel.TableManager;
import io.delta.kernel.Transaction;
import io.delta.kernel.defaults.engine.DefaultEngine;
import io.delta.kernel.engine.Engine;
import io.delta.kernel.exceptions.KernelException;
import io.delta.kernel.exceptions.TableNotFoundException;
import io.delta.kernel.transaction.UpdateTableTransactionBuilder;
import io.delta.kernel.utils.CloseableIterable;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import kiosko.core.failure.Causes;
import kiosko.core.failure.KioskoException;
import kiosko.core.failure.RefusedException;
import kiosko.tables.storage.OutFolder;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.core.exception.SdkException;

/**
 * One version of a Delta table, read and committed through Delta Kernel. A commit creates exactly
 * the next version or fails: it is never retried on top of another writer's.
 */
public final class DeltaTable {
  /** A stream commits several times a second; Delta's days would be millions of files. */
  public static final Duration DEFAULT_HISTORY = Duration.ofHours(6);

  private static final String WRITER = "Kiosko";
  private static final String DOMAIN = "kiosko";
  private static final String CHECKPOINT = ".checkpoint.parquet";
  private static final Pattern CHECKPOINT_NAME =
      Pattern.compile("00\\d{18}" + Pattern.quote(CHECKPOINT));
  private static final Map<String, String> PROPERTIES = properties(100, DEFAULT_HISTORY);
  private static final ObjectMapper JSON = new ObjectMapper();

  /**
   * Data that a commit carries. It is stored as domain metadata and a transaction id, so it
   * outlives the log entry.
   */
  public record Note(long sequence, String text) {}

  private final OutFolder out;
  private final Path location;
  private final Engine engine;
  private final Snapshot snapshot;
  private final Supplier<List<DataFile>> files;

  private DeltaTable(
      OutFolder out,
      Path location,
      Engine engine,
      Snapshot snapshot,
      @Nullable List<DataFile> known) {
    this.out = out;
    this.location = location;
    this.engine = engine;
    this.snapshot = snapshot;
    this.files =
        Suppliers.memoize(() -> known != null ? known : readingLog(out, location, this::readFiles));
  }

  private List<DataFile> readFiles() {
    List<DataFile> live = KernelActions.liveFiles(engine, snapshot);
    live.forEach(
        file ->
            checkArgument(!URI.create(file.path()).isOpaque(), "%s is not a path", file.path()));
    return live;
  }

  /** Delta's table properties for that many commits between checkpoints, and that history. */
  public static Map<String, String> properties(int checkpointInterval, Duration history) {
    Map<String, String> properties = new HashMap<>(retaining(history));
    properties.put("delta.checkpointInterval", Integer.toString(checkpointInterval));
    return Map.copyOf(properties);
  }

  private static Map<String, String> retaining(Duration history) {
    String interval =
        history.toMinutesPart() == 0
            ? "interval " + history.toHours() + " hours"
            : "interval " + history.toMinutes() + " minutes";
    return Map.of(
        "delta.logRetentionDuration", interval, "delta.deletedFileRetentionDuration", interval);
  }

  public static Optional<DeltaTable> open(OutFolder out, Path location) {
    Engine engine = DefaultEngine.create(new KernelFileIO(out.storage()));
    return readingLog(
        out,
        location,
        () -> {
          try {
            Snapshot latest = TableManager.loadSnapshot(location.toString()).build(engine);
            return Optional.of(new DeltaTable(out, location, engine, latest, null));
          } catch (TableNotFoundException e) {
            return Optional.empty();
          }
        });
  }

  /** Kernel has no one exception for a damaged log, so any is taken as that, unless I/O failed. */
  private static <T> T readingLog(OutFolder out, Path location, Supplier<T> reader) {
    try {
      return reader.get();
    } catch (RuntimeException e) {
      if (Throwables.getCausalChain(e).stream().anyMatch(DeltaTable::isOfStorage)) {
        throw e;
      }
      throw new RefusedException(
          e,
          "Cannot open the Delta table %s: %s. %s.",
          location,
          Causes.reason(e),
          DamagedFile.remedyFor(out, location));
    }
  }

  /** Jackson's errors of syntax are IOExceptions too, and Kernel has a shaded copy of them. */
  private static boolean isOfStorage(Throwable cause) {
    return cause instanceof KioskoException
        || cause instanceof SdkException
        || (cause instanceof IOException && !cause.getClass().getName().contains(".jackson."));
  }

  public static DeltaTable create(
      OutFolder out, Path location, StructType columns, @Nullable Note note) {
    return create(out, location, columns, note, Map.of());
  }

  /** {@code overrides} replace Kiosko's default table properties. */
  public static DeltaTable create(
      OutFolder out,
      Path location,
      StructType columns,
      @Nullable Note note,
      Map<String, String> overrides) {
    Engine engine = DefaultEngine.create(new KernelFileIO(out.storage()));
    Map<String, String> properties = new HashMap<>(PROPERTIES);
    properties.putAll(overrides);
    if (note != null) {
      properties.put("delta.feature.domainMetadata", "supported");
    }
    Transaction transaction =
        TableManager.buildCreateTableTransaction(
                location.toString(), KernelActions.schema(columns), WRITER)
            .withTableProperties(properties)
            .withMaxRetries(0)
            .build(engine);
    if (note != null) {
      transaction.addDomainMetadata(DOMAIN, note.text());
    }
    Snapshot created =
        transaction
            .commit(engine, CloseableIterable.emptyIterable())
            .getPostCommitSnapshot()
            .orElseThrow();
    return new DeltaTable(out, location, engine, created, List.of());
  }

  public OutFolder out() {
    return out;
  }

  public Path location() {
    return location;
  }

  /** It stays the same for the life of the table, and in a copy of it. */
  public String id() {
    return KernelActions.tableId(snapshot);
  }

  public long version() {
    return snapshot.getVersion();
  }

  public List<DataFile> files() {
    return files.get();
  }

  public List<String> columnNames() {
    return snapshot.getSchema().fieldNames();
  }

  public boolean hasColumns(StructType columns) {
    return KernelActions.schema(columns).equals(snapshot.getSchema());
  }

  public Optional<String> note() {
    return readingLog(out, location, () -> snapshot.getDomainMetadata(DOMAIN));
  }

  /** False if deletion vectors or column mapping mean that the files cannot be read as they are. */
  public boolean isPlainParquet() {
    return KernelActions.readerVersion(snapshot) == 1;
  }

  /** Empty if the log no longer reaches back that far. */
  public Optional<DeltaTable> atVersion(long version) {
    if (version == version()) {
      return Optional.of(this);
    }
    try {
      Snapshot earlier =
          TableManager.loadSnapshot(location.toString()).atVersion(version).build(engine);
      return Optional.of(new DeltaTable(out, location, engine, earlier, null));
    } catch (KernelException e) {
      return Optional.empty();
    }
  }

  public DeltaTable commit(TableChange change, @Nullable Note note) {
    List<DataFile> after = change.applyTo(files());
    UpdateTableTransactionBuilder builder =
        KernelActions.withChecksum(engine, snapshot, files())
            .buildUpdateTableTransaction(WRITER, Operation.STREAMING_UPDATE)
            .withMaxRetries(0);
    Transaction transaction =
        (note == null ? builder : builder.withTransactionId(DOMAIN, note.sequence())).build(engine);
    if (note != null) {
      transaction.addDomainMetadata(DOMAIN, note.text());
    }
    // A table that was made without one of these gets it now. One that the user has set stays.
    Map<String, String> newProperties =
        new HashMap<>(
            Maps.filterKeys(PROPERTIES, key -> !snapshot.getTableProperties().containsKey(key)));
    Optional.ofNullable(change.history())
        .map(DeltaTable::retaining)
        .ifPresent(newProperties::putAll);
    Snapshot next =
        transaction
            .commit(engine, KernelActions.of(change, newProperties, snapshot, now()))
            .getPostCommitSnapshot()
            .orElseThrow();
    DeltaTable table = new DeltaTable(out, location, engine, next, after);
    return change.columns() == null && newProperties.isEmpty() ? table : table.reloaded();
  }

  public boolean isCheckpointDue() {
    return KernelActions.isCheckpointDue(snapshot, now().minus(Duration.ofHours(1)));
  }

  /**
   * If this version was opened as the latest, Kernel also drops the log entries that have expired.
   */
  public void writeCheckpoint() throws IOException {
    KernelActions.writeCheckpoint(
        CheckpointWriter.engine(out.storage(), now().minus(retention())), snapshot, now());
  }

  /**
   * Makes this version, which must be the latest, need no earlier entry of the log. Returns the
   * files that only earlier versions need, or none does: the log's, oldest first, and then data.
   */
  public List<Path> detachHistory() throws IOException {
    Path log = new Path(location, "_delta_log");
    Path hint = new Path(log, "_last_checkpoint");
    Set<Path> needed =
        new HashSet<>(Set.of(logEntry(version(), ".json"), logEntry(version(), CHECKPOINT)));
    // If the checkpoint is there, a crash may have left the hint naming an earlier one.
    if (version() > 0 && !filesIn(log).contains(logEntry(version(), CHECKPOINT))) {
      KernelActions.writeCheckpoint(CheckpointWriter.engine(out.storage(), now()), snapshot, now());
      needed.add(hint);
    }
    files().forEach(file -> needed.add(TableFiles.of(this).pathOf(file)));
    return Stream.concat(
            filesIn(log).stream().sorted(comparing((Path file) -> !file.equals(hint))),
            filesIn(location).stream().filter(file -> file.getName().contains(".parquet")))
        .filter(file -> !needed.contains(file))
        .toList();
  }

  private List<Path> filesIn(Path folder) throws IOException {
    return out.storage()
        .list(folder, "")
        .filter(FileStatus::isFile)
        .map(FileStatus::getPath)
        .toList();
  }

  /** How long a removed file is kept for readers of earlier versions. */
  public Duration retention() {
    return KernelActions.deletedFileRetention(snapshot);
  }

  /** The newest version whose checkpoint is older than the retention of removed files. */
  public Optional<DeltaTable> lastExpiredCheckpoint() throws IOException {
    long expired = now().minus(retention()).toEpochMilli();
    long found =
        out.storage()
            .list(new Path(location, "_delta_log"), logEntry(0, "").getName())
            .takeWhile(entry -> entry.getModificationTime() < expired)
            .map(entry -> entry.getPath().getName())
            .filter(CHECKPOINT_NAME.asMatchPredicate())
            .mapToLong(name -> Long.parseLong(name.substring(0, name.indexOf('.'))))
            .max()
            .orElse(-1);
    return found < 0 ? Optional.empty() : atVersion(found);
  }

  /** The live and the removed data files that this version's checkpoint names. */
  public Set<String> namesInCheckpoint() throws IOException {
    FileStatus checkpoint = out.storage().status(logEntry(version(), CHECKPOINT));
    return KernelActions.pathsIn(engine, checkpoint).stream()
        .map(path -> path.substring(path.lastIndexOf('/') + 1))
        .collect(toSet());
  }

  /**
   * The same version, read from the log again: from its latest checkpoint, and with its latest
   * metadata.
   */
  public DeltaTable reloaded() {
    return new DeltaTable(
        out,
        location,
        engine,
        TableManager.loadSnapshot(location.toString()).atVersion(version()).build(engine),
        files());
  }

  /**
   * Who changed rows after a version.
   *
   * @param firstExternal the first version in which that was not Kiosko
   */
  public record Writers(boolean kiosko, OptionalLong firstExternal) {}

  public Writers writersAfter(long known) throws IOException {
    boolean kiosko = false;
    OptionalLong firstExternal = OptionalLong.empty();
    for (long version = version(); version > known; version--) {
      try (InputStream bytes = out.storage().open(logEntry(version, ".json"))) {
        List<JsonNode> actions =
            JSON.readerFor(JsonNode.class).<JsonNode>readValues(bytes).readAll();
        if (actions.stream()
            .anyMatch(
                action -> action.at("/commitInfo/engineInfo").asText().endsWith("/" + WRITER))) {
          kiosko = true;
        } else if (actions.stream()
            .anyMatch(
                action ->
                    action.at("/add/dataChange").asBoolean()
                        || action.at("/remove/dataChange").asBoolean())) {
          firstExternal = OptionalLong.of(version);
        }
      } catch (FileNotFoundException expired) {
        // Changes in expired entries can be detected only by the row count.
        break;
      }
    }
    return new Writers(kiosko, firstExternal);
  }

  private Instant now() {
    return out.storage().time().instant();
  }

  private Path logEntry(long version, String ending) {
    return new Path(location, format("_delta_log/%020d%s", version, ending));
  }
}
