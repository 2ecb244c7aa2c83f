package kiosko.producer.replay;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Comparator.comparingLong;
import static java.util.Objects.requireNonNull;
import static kiosko.core.failure.Setting.APPEND;
import static kiosko.core.failure.Setting.FRESH;
import static kiosko.core.text.Text.counted;

import com.google.common.hash.Hashing;
import com.google.common.primitives.Bytes;
import java.time.Instant;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Stream;
import kiosko.core.failure.RefusedException;
import kiosko.core.kafka.Offsets;
import kiosko.producer.generate.RecordEmitter;
import kiosko.producer.replay.OrderFile.Row;
import kiosko.producer.send.Position;
import kiosko.producer.send.RecordSource;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.registry.SchemaRegistry;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;
import kiosko.schemas.wire.Framing;
import org.jspecify.annotations.Nullable;

/**
 * The rows of a file of orders.
 *
 * <p>A file is known by its rows, not its name: the position holds a hash of those sent, so a file
 * that was renamed, gzipped or added to goes on where it stopped.
 */
public final class FileSource implements RecordSource {
  /** {@code hashed} are the bytes that the position's hash covers. */
  @SuppressWarnings("ArrayRecordComponent") // They are never compared.
  private record Order(byte[] key, byte[] value, byte[] hashed) {}

  private final OrderFile file;
  private final String path;
  private final int[] idPositions;

  private final byte[] header;

  private Stream<Order> open = Stream.empty();
  private Iterator<Order> rest = Collections.emptyIterator();
  private long sent;
  private long rowsHash;

  public FileSource(OrderFile file, @Nullable SchemaRegistry registry) {
    Pipeline pipeline = file.pipeline();
    this.file = file;
    this.path = file.path().toAbsolutePath().normalize().toString();
    this.idPositions =
        pipeline.id().stream().mapToInt(Field.names(file.fields())::indexOf).toArray();

    this.header =
        registry == null
            ? new byte[0]
            : Framing.confluentHeader(registry.register(requireNonNull(pipeline.avroSchema())));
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
      if (sameStart
          && position.sent() <= size()
          && hashOfFirst(position.sent()) == run.rowsHash()) {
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
          "%s, as this pipeline reads it, differs from the %s that this topic already has from it. Its rows have changed, or the pipeline's fields or timezone. Put new rows at the end of the file, or send it whole again: produce %s, or demo %s.",
          file.name(), counted(changed.sent(), "row"), APPEND, FRESH);
    }
    return changed == null ? firstRow : firstRow + "-" + Long.toHexString(hashOfFirst(size()));
  }

  /** Reads the file again from its start, and leaves it open after those rows. */
  private long hashOfFirst(long count) {
    open.close();
    open = file.read(this::prepare);
    rest = open.iterator();
    sent = 0;
    rowsHash = 0;
    while (sent < count) {
      Order unused = advance();
    }
    return rowsHash;
  }

  @Override
  public long size() {
    return file.size();
  }

  @Override
  public void resume(@Nullable Position position, Instant now) {
    long hash = hashOfFirst(position == null ? 0 : Math.min(size(), position.sent()));
    if (position != null && hash != requireNonNull(position.replayed()).rowsHash()) {
      throw changedWhileSending();
    }
  }

  @Override
  public void emitNext(RecordEmitter emitter) {
    Order order = advance();
    emitter.send(order.key, order.value);
  }

  @Override
  public Position position(Position.Claim claim, Offsets ends) {
    return new Position(claim, sent, ends, null, new Position.Replayed(path, rowsHash));
  }

  private Order advance() {
    if (!rest.hasNext()) {
      throw changedWhileSending();
    }
    Order order = rest.next();
    rowsHash =
        Hashing.farmHashFingerprint64()
            .newHasher(Long.BYTES + order.hashed.length)
            .putLong(rowsHash)
            .putBytes(order.hashed)
            .hash()
            .asLong();
    sent++;
    return order;
  }

  private Order prepare(Row row) {
    String[] printed = new String[file.fields().size()];
    StringBuilder text = new StringBuilder(256);
    for (int i = 0; i < printed.length; i++) {
      Object value = hashed(row, i);
      printed[i] = String.valueOf(value);
      text.append(value == null ? "" : printed[i]).append(value == null ? '\0' : '\1');
    }
    StringJoiner key = new StringJoiner("|");
    for (int position : idPositions) {
      key.add(printed[position]);
    }
    byte[] value = row.value().get();
    return new Order(
        key.toString().getBytes(UTF_8),
        header.length == 0 ? value : Bytes.concat(header, value),
        file.isUnconverted() ? value : text.toString().getBytes(UTF_8));
  }

  /** A null marker in a text column is hashed as its text, to match stored positions. */
  private @Nullable Object hashed(Row row, int field) {
    Object value = row.typed().values()[field];
    boolean isText = file.fields().get(field).type().equals(ValueType.STRING);
    return isText && value == null ? row.written().values()[field] : value;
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
