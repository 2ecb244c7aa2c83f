package kiosko.tables.snapshot;

import static com.google.common.base.Preconditions.checkArgument;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.collect.Iterables;
import com.google.common.collect.Range;
import com.google.common.primitives.Longs;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.nio.file.FileAlreadyExistsException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.zip.Deflater;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import kiosko.core.failure.Causes;
import kiosko.core.failure.RefusedException;
import kiosko.core.failure.RunFailedException;
import kiosko.inputs.dimension.Dimension;
import kiosko.inputs.dimension.LoadedPipeline;
import kiosko.inputs.dimension.PackedRows;
import kiosko.inputs.dimension.RowChanges;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.tables.delta.DamagedFile;
import kiosko.tables.snapshot.SnapshotHeader.Delta;
import kiosko.tables.snapshot.SnapshotHeader.Layout;
import kiosko.tables.snapshot.SnapshotHeader.Size;
import kiosko.tables.storage.OutFolder;
import org.apache.commons.io.function.IOBiFunction;
import org.apache.commons.io.function.IOSupplier;
import org.apache.commons.io.output.UnsynchronizedByteArrayOutputStream;
import org.apache.hadoop.fs.Path;
import org.jspecify.annotations.Nullable;

/**
 * The stored dimension snapshots, each a gzipped file of JSON lines: a header, then every
 * dimension's rows as they were understood, or only those that have changed. The user's sources are
 * not needed to read one.
 */
public record SnapshotStore(OutFolder out) {
  /**
   * A start reads each delta, which on an object store takes a request. Large dimensions get more,
   * since storing them again costs more.
   */
  private static final int MIN_DELTAS = 255;

  private static final int MAX_DELTAS = 2047;
  private static final int ROWS_PER_DELTA = 400;

  /** Deltas may have this many rows in all, or half as many as the dimensions. */
  private static final int MIN_ROOM_FOR_DELTAS = 10_000;

  private static final int BUFFER_BYTES = 1 << 16;
  private static final String WRONG_LENGTH = "its header counts other rows than it has";
  private static final ObjectMapper JSON = new ObjectMapper();

  /** Stores the first version. */
  public DimensionSnapshot write(DimensionSnapshot first) throws IOException {
    return store(first, encode(first, 0));
  }

  /** Stores {@code wanted} as the version after {@code earlier}, and returns it as that. */
  @CanIgnoreReturnValue
  public DimensionSnapshot writeAfter(DimensionSnapshot earlier, DimensionSnapshot wanted)
      throws IOException {
    DimensionSnapshot next = wanted.after(earlier);
    Optional<byte[]> delta = encodeDelta(earlier, next);
    return store(next, delta.isPresent() ? delta.get() : encode(next, earlier.version()));
  }

  /**
   * A snapshot counts only once a commit names it, so one that a crash left behind is overwritten.
   * Under a lease it may be another writer's, so this one takes the next free version.
   */
  private DimensionSnapshot store(DimensionSnapshot snapshot, byte[] content) throws IOException {
    if (out.storage().isLockExclusive()) {
      out.storage().replace(file(snapshot.version()), content);
      return snapshot;
    }
    for (int version = snapshot.version(); ; version++) {
      try {
        out.storage().createNew(file(version), content);
        return new DimensionSnapshot(
            version,
            snapshot.loaded(),
            snapshot.derived(),
            snapshot.fieldSince(),
            snapshot.lastLegacyVersion(),
            snapshot.isCorrected());
      } catch (FileAlreadyExistsException taken) {
        // Try the next version.
      }
    }
  }

  private static byte[] encode(DimensionSnapshot snapshot, int previous) throws IOException {
    List<PackedRows> rows = snapshot.loaded().dimensions().stream().map(Dimension::rows).toList();
    List<Size> sizes = rows.stream().map(all -> new Size(0, all.size())).toList();
    return encode(
        new SnapshotHeader(previous, sizes, Layout.of(snapshot), null), Iterables.concat(rows));
  }

  /** Empty if more than rows has changed, or if it is time to store all again. */
  private Optional<byte[]> encodeDelta(DimensionSnapshot earlier, DimensionSnapshot next)
      throws IOException {
    if (earlier.isLegacy() || !Layout.of(earlier).equals(Layout.of(next))) {
      return Optional.empty();
    }
    Delta before =
        requireNonNullElse(header(earlier.version()).delta(), new Delta(earlier.version(), 0, 0));
    long rows = next.loaded().dimensions().stream().mapToLong(each -> each.rows().size()).sum();
    if (before.length() >= Longs.constrainToRange(rows / ROWS_PER_DELTA, MIN_DELTAS, MAX_DELTAS)) {
      return Optional.empty();
    }
    long room = Math.max(MIN_ROOM_FOR_DELTAS, rows / 2) - before.lines();
    List<Size> sizes = new ArrayList<>();
    List<List<@Nullable Object>> lines = new ArrayList<>();
    for (Dimension dimension : next.loaded().dimensions()) {
      PackedRows old = earlier.loaded().dimensions().get(sizes.size()).rows();
      RowChanges changes = RowChanges.between(old, dimension.rows());
      if (lines.size() + changes.count() > room) {
        return Optional.empty();
      }
      changes.removed().stream()
          .forEach(row -> lines.add(old.get(row).subList(0, dimension.firstKept())));
      changes.added().stream().forEach(row -> lines.add(dimension.rows().get(row)));
      sizes.add(new Size(changes.removed().cardinality(), changes.added().cardinality()));
    }
    Delta delta = new Delta(before.base(), before.length() + 1, before.lines() + lines.size());
    return Optional.of(encode(new SnapshotHeader(earlier.version(), sizes, null, delta), lines));
  }

  private static byte[] encode(SnapshotHeader header, Iterable<List<@Nullable Object>> rows)
      throws IOException {
    // Its blocks are not copied as it grows.
    UnsynchronizedByteArrayOutputStream content =
        UnsynchronizedByteArrayOutputStream.builder().get();
    try (JsonGenerator lines =
        JSON.createGenerator(new QuickGzip(content)).setRootValueSeparator(null)) {
      lines.writeRaw(header.toJson() + '\n');
      for (List<@Nullable Object> row : rows) {
        lines.writeStartArray();
        for (Object value : row) {
          lines.writeString(Objects.toString(value, null));
        }
        lines.writeEndArray();
        lines.writeRaw('\n');
      }
    }
    return content.toByteArray();
  }

  /** The default level takes several times as long, to save a tenth. */
  private static final class QuickGzip extends GZIPOutputStream {
    QuickGzip(OutputStream out) throws IOException {
      super(out, BUFFER_BYTES);
      def.setLevel(Deflater.BEST_SPEED);
    }
  }

  public DimensionSnapshot read(int version) {
    return replay(version, false).last();
  }

  /** The span that ends at this version. */
  public SnapshotSpan readSpan(int version) {
    return replay(version, true);
  }

  /**
   * The versions of each span up to {@code last}, newest first, as far back as the one with {@code
   * earliest}.
   */
  public List<Range<Integer>> spans(int earliest, int last) {
    List<Range<Integer>> spans = new ArrayList<>();
    for (int version = last; version >= earliest; ) {
      Base base = baseOf(version);
      spans.add(Range.closed(base.version(), version));
      version = base.header().previous();
    }
    return spans;
  }

  /** The last snapshot of each pipeline up to that version, newest first, and without its rows. */
  public List<DimensionSnapshot> onePerPipeline(int last) {
    Map<Pipeline.Source, DimensionSnapshot> found = new LinkedHashMap<>();
    for (Range<Integer> span : spans(1, last)) {
      DimensionSnapshot snapshot = readWithoutRows(span.upperEndpoint());
      found.putIfAbsent(snapshot.pipeline().source(), snapshot);
    }
    return List.copyOf(found.values());
  }

  /** For those who need only the pipeline and the columns. */
  public DimensionSnapshot readWithoutRows(int version) {
    return withoutRows(baseOf(version), version);
  }

  /** Text that changes when the stored file does, or goes. */
  public String contentTag(int version) {
    try {
      return out.storage().contentTag(file(version));
    } catch (IOException e) {
      return "unreadable";
    }
  }

  private SnapshotSpan replay(int version, boolean keepsRemoved) {
    Base stored = baseOf(version);
    DimensionSnapshot empty = withoutRows(stored, version);
    List<RowReplay> replays =
        empty.loaded().dimensions().stream()
            .map(each -> new RowReplay(each, keepsRemoved))
            .toList();
    Deque<Runnable> deltas = new ArrayDeque<>();
    int base = stored.version();
    for (int next = version; next > base; ) {
      int own = next;
      next =
          read(
              own,
              (header, lines) -> {
                List<@Nullable String[]> rows = new ArrayList<>();
                for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                  rows.add(JSON.readValue(line, String[].class));
                }
                Delta delta = header.delta();
                checkArgument(
                    delta != null && delta.base() == base, "it belongs to another version");
                checkArgument(
                    rows.size()
                        == header.sizes().stream()
                            .mapToLong(size -> (long) size.removed() + size.added())
                            .sum(),
                    WRONG_LENGTH);
                deltas.addFirst(() -> apply(own, header.sizes(), rows.iterator(), replays));
                return header.previous();
              });
    }
    List<Dimension> dimensions =
        read(
            base,
            (header, lines) -> {
              deltas.forEach(Runnable::run);
              for (int i = 0; i < replays.size(); i++) {
                for (int row = 0; row < header.sizes().get(i).added(); row++) {
                  String line = requireNonNull(lines.readLine(), WRONG_LENGTH);
                  replays.get(i).addOfBase(JSON.readValue(line, String[].class));
                }
              }
              // Gzip compares its checksum only once the end has been read.
              checkArgument(lines.readLine() == null, WRONG_LENGTH);
              return replays.stream().map(RowReplay::finish).toList();
            });
    return new SnapshotSpan(
        base,
        new DimensionSnapshot(
            version,
            new LoadedPipeline(empty.pipeline(), dimensions),
            empty.derived(),
            empty.fieldSince(),
            empty.lastLegacyVersion(),
            empty.isCorrected()),
        replays.stream().map(RowReplay::lifetimes).toList());
  }

  private static void apply(
      int version, List<Size> sizes, Iterator<@Nullable String[]> rows, List<RowReplay> replays) {
    for (int i = 0; i < sizes.size(); i++) {
      for (int row = 0; row < sizes.get(i).removed(); row++) {
        replays.get(i).remove(rows.next(), version);
      }
      for (int row = 0; row < sizes.get(i).added(); row++) {
        replays.get(i).add(rows.next(), version);
      }
    }
  }

  /** The snapshot with all rows that a version is, or builds on. */
  private record Base(int version, SnapshotHeader header) {}

  private DimensionSnapshot withoutRows(Base base, int asVersion) {
    Layout layout = base.header().layout();
    return refusingDamage(
        base.version(),
        () -> requireNonNull(layout, "it belongs to another version").withoutRows(asVersion));
  }

  private Base baseOf(int version) {
    SnapshotHeader own = header(version);
    Delta delta = own.delta();
    return delta == null ? new Base(version, own) : new Base(delta.base(), header(delta.base()));
  }

  private SnapshotHeader header(int version) {
    return read(version, (header, lines) -> header);
  }

  private <T> T read(int version, IOBiFunction<SnapshotHeader, BufferedReader, T> reader) {
    return refusingDamage(
        version,
        () -> {
          try (InputStream stored = out.storage().open(file(version));
              BufferedReader lines =
                  new BufferedReader(
                      new InputStreamReader(new GZIPInputStream(stored, BUFFER_BYTES), UTF_8))) {
            // This reaches a small file's checksum, even for a reader that wants only the header.
            lines.mark(BUFFER_BYTES + 1);
            long unused = lines.skip(BUFFER_BYTES);
            lines.reset();
            String header = requireNonNull(lines.readLine(), "it is empty");
            return reader.apply(SnapshotHeader.parse(header, version, describe(version)), lines);
          }
        });
  }

  private <T> T refusingDamage(int version, IOSupplier<T> reader) {
    try {
      return reader.get();
    } catch (RefusedException e) {
      throw e;
    } catch (IOException | RuntimeException e) {
      if (out.storage().isOutage(e)) {
        throw new RunFailedException(e, "Cannot read %s: %s.", describe(version), Causes.reason(e));
      }
      throw new RefusedException(
          e, "Cannot read %s: %s. %s.", describe(version), Causes.reason(e), DamagedFile.REMEDY);
    }
  }

  private String describe(int version) {
    return "the dimension snapshot " + file(version);
  }

  private Path file(int version) {
    return out.state("snapshots/" + version + ".jsonl.gz");
  }
}
