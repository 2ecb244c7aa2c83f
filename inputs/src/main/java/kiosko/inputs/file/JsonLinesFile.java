package kiosko.inputs.file;

import com.google.common.collect.AbstractIterator;
import com.google.common.collect.Iterators;
import com.google.common.collect.Streams;
import com.google.common.io.Closeables;
import com.google.common.util.concurrent.ThreadFactoryBuilder;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import kiosko.core.Limits;
import kiosko.core.failure.RefusedException;
import kiosko.core.text.Utf8Text;
import kiosko.inputs.file.RowFile.Line;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.Field;
import kiosko.schemas.wire.JsonReader;
import org.jspecify.annotations.Nullable;

/** A file with one JSON object on each line. Blocks of lines are parsed ahead, on every core. */
public record JsonLinesFile(Path file) implements RowFile {

  private static final int BLOCKS_AHEAD = 2 * Runtime.getRuntime().availableProcessors();
  private static final Executor PARSERS =
      Executors.newCachedThreadPool(
          new ThreadFactoryBuilder().setDaemon(true).setNameFormat("json-lines").build());

  /** Some lines, or their rows. A failure is thrown in its turn, after the items before it. */
  private record Block<T>(List<T> items, @Nullable RuntimeException failure) {
    Iterator<T> iterator() {
      return failure == null
          ? items.iterator()
          : Iterators.concat(
              items.iterator(),
              Stream.<T>generate(
                      () -> {
                        throw failure;
                      })
                  .iterator());
    }
  }

  public static boolean hasExtension(Path file) {
    return file.toString().matches("(?i).*\\.(jsonl|ndjson|json)(\\.gz)?");
  }

  @Override
  public String name() {
    return String.valueOf(file.getFileName());
  }

  /** Each line has its own keys, so the file has no columns of its own. */
  @Override
  public List<Field> columns() {
    return List.of();
  }

  @Override
  public Stream<Line> read(List<Field> fields) {
    return read(fields, (line, json) -> line);
  }

  /** {@code row} gets each line with its bytes, on any thread. The stream must be closed. */
  public <T> Stream<T> read(List<Field> fields, BiFunction<Line, byte[], T> row) {
    try {
      InputStream in = InputFiles.openAsUtf8(file);
      return Streams.stream(Iterators.concat(parsedAhead(new LineBlocks(in), fields, row)))
          .onClose(() -> Closeables.closeQuietly(in));
    } catch (IOException e) {
      throw RefusedException.unreadable(file, e);
    }
  }

  private <T> Iterator<Iterator<T>> parsedAhead(
      LineBlocks blocks, List<Field> fields, BiFunction<Line, byte[], T> row) {
    ThreadLocal<JsonReader> readers = ThreadLocal.withInitial(() -> new JsonReader(fields));
    return new AbstractIterator<>() {
      private final Deque<CompletableFuture<Block<T>>> ahead = new ArrayDeque<>();
      private long linesRead;
      private boolean ended;

      @Override
      protected @Nullable Iterator<T> computeNext() {
        while (!ended && ahead.size() < BLOCKS_AHEAD) {
          Block<byte[]> lines = nextLines(blocks);
          long first = linesRead + 1;
          linesRead += lines.items.size();
          ended = lines.items.isEmpty() || lines.failure != null;
          ahead.add(
              CompletableFuture.supplyAsync(
                  () -> parse(lines, first, readers.get(), fields.size(), row), PARSERS));
        }
        return ahead.isEmpty() ? endOfData() : ahead.remove().join().iterator();
      }
    };
  }

  private Block<byte[]> nextLines(LineBlocks blocks) {
    try {
      return new Block<>(blocks.next(), null);
    } catch (CharacterCodingException e) {
      return new Block<>(
          List.of(),
          new RefusedException(
              e,
              "Cannot read %s: it is not UTF-16 text, although it starts as such. Save it as UTF-8.",
              name()));
    } catch (IOException e) {
      return new Block<>(List.of(), RefusedException.unreadable(file, e));
    }
  }

  /** {@code line} is not empty. */
  private RefusedException unreadable(long number, byte[] line, BadValueException cause) {
    if (number == 1
        && line.length > 1
        && ((line[0] & 0xFF) | (line[1] & 0xFF) << 8) == GZIPInputStream.GZIP_MAGIC) {
      return new RefusedException("Cannot read %s: it is gzipped. Add .gz to its name.", name());
    }
    if (!Utf8Text.isWellFormed(line, 0, line.length)) {
      return mistake(number, "it is not UTF-8 text. JSON Lines must be in UTF-8");
    }
    String detail = line[0] == '[' ? "this starts an array" : cause.detail();
    return mistake(number, "%s. The file needs one whole JSON object on each line", detail);
  }

  private <T> Block<T> parse(
      Block<byte[]> lines,
      long first,
      JsonReader reader,
      int fields,
      BiFunction<Line, byte[], T> row) {
    List<T> rows = new ArrayList<>();
    long number = first;
    try {
      for (byte[] json : lines.items) {
        if (json.length > Limits.MAX_RECORD_BYTES) {
          throw mistake(
              number,
              "it has more than %,d bytes, the limit of a record. The file needs one JSON object on each line",
              Limits.MAX_RECORD_BYTES);
        }
        if (!isBlank(json)) {
          @Nullable Object[] values = new Object[fields];
          try {
            reader.read(json, 0, json.length, values);
            rows.add(row.apply(new Line(number, values), json));
          } catch (BadValueException e) {
            throw unreadable(number, json, e);
          }
        }
        number++;
      }
      return new Block<>(rows, lines.failure);
    } catch (RefusedException e) {
      return new Block<>(rows, e);
    }
  }

  private static boolean isBlank(byte[] line) {
    for (byte unit : line) {
      if (!Character.isWhitespace(unit)) {
        return false;
      }
    }
    return true;
  }
}
