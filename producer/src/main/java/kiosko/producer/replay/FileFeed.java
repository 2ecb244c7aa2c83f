package kiosko.producer.replay;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Comparator.comparingLong;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static kiosko.schemas.text.Text.counted;

import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import com.google.common.primitives.Bytes;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kiosko.producer.send.Feed;
import kiosko.producer.send.Outbox;
import kiosko.producer.send.Position;
import kiosko.schemas.failure.RefusedException;
import kiosko.schemas.file.CsvFile;
import kiosko.schemas.file.CsvSettings;
import kiosko.schemas.file.JsonLinesFile;
import kiosko.schemas.file.RowFile;
import kiosko.schemas.file.RowFile.Line;
import kiosko.schemas.file.TypedRows;
import kiosko.schemas.kafka.Offsets;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.Field;
import kiosko.schemas.wire.Framing;
import kiosko.schemas.wire.SchemaRegistry;
import org.jspecify.annotations.Nullable;

/**
 * The rows of a CSV or JSON Lines file. The whole file is checked before a row is sent.
 *
 * <p>A file is known by its rows, not its name: the position holds a hash of those sent, so a file
 * that was renamed, gzipped or added to goes on where it stopped.
 */
public final class FileFeed implements Feed {
  private final String path;
  private final RowFile file;
  private final TypedRows rows;
  private final RowEncoder encoder;
  private final int[] idPositions;
  private final long size;
  private final byte[] header;

  private Stream<Line> open = Stream.empty();
  private Iterator<Line> rest = Collections.emptyIterator();
  private long sent;
  private long rowsHash;

  public FileFeed(Path path, Pipeline pipeline, CsvSettings settings) {
    List<Field> fields = pipeline.fields();
    this.path = path.toAbsolutePath().normalize().toString();
    this.file =
        JsonLinesFile.isNamedSo(path)
            ? new JsonLinesFile(path)
            : new CsvFile(path, settings, fields.stream().map(Field::flatName).toList());
    this.rows = new TypedRows(file, fields, settings, pipeline.timezone(), Long.MAX_VALUE);
    this.encoder = RowEncoder.of(pipeline);
    this.idPositions = pipeline.id().stream().mapToInt(Field.names(fields)::indexOf).toArray();
    this.size = checkEveryRow(file, rows, encoder);
    this.header =
        SchemaRegistry.of(pipeline)
            .map(
                registry ->
                    Framing.confluentHeader(
                        registry.register(pipeline.topic(), requireNonNull(pipeline.avroSchema()))))
            .orElse(new byte[0]);
  }

  private static long checkEveryRow(RowFile file, TypedRows rows, RowEncoder encoder) {
    try (Stream<Line> lines = rows.stream()) {
      long count = lines.filter(line -> encode(file, encoder, line).length > 0).count();
      if (count == 0) {
        throw new RefusedException("%s has no rows to send.", file.name());
      }
      return count;
    }
  }

  private static byte[] encode(RowFile file, RowEncoder encoder, Line line) {
    try {
      return Framing.requirePayload(encoder.encode(line.values()));
    } catch (BadValueException e) {
      throw file.mistake(line.number(), e.detail());
    }
  }

  @Override
  public String chooseRun(List<Position> earlier, boolean append) {
    List<Position> replays =
        earlier.stream()
            .filter(position -> position.replayed() != null)
            .sorted(comparingLong(Position::sent))
            .toList();
    String firstRow = "file-" + Long.toHexString(hashOfFirst(1));
    Position longest = null;
    Position changed = null;
    for (Position position : replays) {
      Position.Replayed run = requireNonNull(position.replayed());
      boolean sameStart = position.claim().run().startsWith(firstRow);
      if (sameStart && position.sent() <= size && hashOfFirst(position.sent()) == run.rowsHash()) {
        longest = position;
      } else if (position.sent() > 0 && (sameStart || run.path().equals(path))) {
        changed = position;
      }
    }
    if (longest != null) {
      return longest.claim().run();
    }
    if (changed != null && !append) {
      throw new RefusedException(
          "%s differs from the file whose first %s this topic already has. Put new rows at the end of that file, or send this one whole with --append.",
          file.name(), counted(changed.sent(), "row"));
    }
    return changed == null ? firstRow : firstRow + "-" + Long.toHexString(hashOfFirst(size));
  }

  private long hashOfFirst(long count) {
    rewind();
    while (sent < count) {
      Line unused = advance();
    }
    return rowsHash;
  }

  @Override
  public long size() {
    return size;
  }

  @Override
  public void resume(@Nullable Position position, Instant now) {
    long hash = hashOfFirst(position == null ? 0 : Math.min(size, position.sent()));
    if (position != null && hash != requireNonNull(position.replayed()).rowsHash()) {
      throw changedWhileSending();
    }
  }

  @Override
  public void emitNext(Outbox outbox) {
    Line line = advance();
    String key =
        IntStream.of(idPositions)
            .mapToObj(i -> String.valueOf(line.values()[i]))
            .collect(joining("|"));
    outbox.send(key.getBytes(UTF_8), Bytes.concat(header, encode(file, encoder, line)));
  }

  @Override
  public Position position(Position.Claim claim, Offsets ends) {
    return new Position(claim, sent, ends, null, new Position.Replayed(path, rowsHash));
  }

  private void rewind() {
    open.close();
    open = rows.stream();
    rest = open.iterator();
    sent = 0;
    rowsHash = 0;
  }

  private Line advance() {
    if (!rest.hasNext()) {
      throw changedWhileSending();
    }
    Line line = rest.next();
    Hasher hasher = Hashing.farmHashFingerprint64().newHasher().putLong(rowsHash);
    for (Object value : line.values()) {
      hasher.putString(value == null ? "\0" : value + "\1", UTF_8);
    }
    rowsHash = hasher.hash().asLong();
    sent++;
    return line;
  }

  private RefusedException changedWhileSending() {
    return new RefusedException(
        "%s changed while it was being sent. Run the command again once it is complete.",
        file.name());
  }

  @Override
  public void close() {
    open.close();
  }
}
