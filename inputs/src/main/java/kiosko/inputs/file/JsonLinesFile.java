package kiosko.inputs.file;

import com.google.common.io.Closeables;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import kiosko.core.Limits;
import kiosko.core.failure.RefusedException;
import kiosko.core.text.Utf8Text;
import kiosko.core.time.ParallelMap;
import kiosko.inputs.file.RowFile.Line;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.Field;
import kiosko.schemas.wire.JsonReader;
import org.jspecify.annotations.Nullable;

/**
 * A file with one JSON object on each line. Blocks of lines are parsed ahead, on several threads.
 */
public record JsonLinesFile(Path file) implements RowFile {

  @SuppressWarnings("ArrayRecordComponent") // They are never compared.
  private record Text(long number, byte[] json) {}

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
      return ParallelMap.of(
              texts(new LineBlocks(in)),
              text -> text.json.length,
              () -> {
                JsonReader reader = new JsonReader(fields);
                return text -> parse(text, reader, fields.size(), row);
              })
          .onClose(() -> Closeables.closeQuietly(in));
    } catch (IOException e) {
      throw RefusedException.unreadable(file, e);
    }
  }

  private Stream<Text> texts(LineBlocks blocks) {
    AtomicLong numbers = new AtomicLong();
    return InputFiles.streamUntilNull(() -> nextLines(blocks))
        .flatMap(List::stream)
        .map(json -> new Text(numbers.incrementAndGet(), json))
        .filter(text -> text.json.length > Limits.MAX_RECORD_BYTES || !isBlank(text.json));
  }

  private @Nullable List<byte[]> nextLines(LineBlocks blocks) {
    try {
      List<byte[]> lines = blocks.next();
      return lines.isEmpty() ? null : lines;
    } catch (CharacterCodingException e) {
      throw new RefusedException(
          e,
          "Cannot read %s: it is not UTF-16 text, although it starts as such. Save it as UTF-8.",
          name());
    } catch (IOException e) {
      throw RefusedException.unreadable(file, e);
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

  private <T> T parse(Text text, JsonReader reader, int fields, BiFunction<Line, byte[], T> row) {
    if (text.json.length > Limits.MAX_RECORD_BYTES) {
      throw mistake(
          text.number,
          "it has more than %,d bytes, the limit of a record. The file needs one JSON object on each line",
          Limits.MAX_RECORD_BYTES);
    }
    @Nullable Object[] values = new Object[fields];
    try {
      reader.read(text.json, 0, text.json.length, values);
      return row.apply(new Line(text.number, values), text.json);
    } catch (BadValueException e) {
      throw unreadable(text.number, text.json, e);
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
