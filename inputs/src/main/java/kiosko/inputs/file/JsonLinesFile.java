package kiosko.inputs.file;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.Closeables;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;
import kiosko.core.failure.RefusedException;
import kiosko.inputs.file.RowFile.Line;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.Field;
import kiosko.schemas.wire.Framing;
import kiosko.schemas.wire.JsonTree;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** A file with one JSON object on each line. */
public record JsonLinesFile(Path file) implements RowFile {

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

  /** Gives each row together with its line's bytes. The stream must be closed. */
  public <T> Stream<T> read(List<Field> fields, BiFunction<Line, byte[], T> row) {
    try {
      BufferedReader reader = new BufferedReader(new UnicodeReader(InputFiles.open(file)));
      JsonTree tree = new JsonTree(fields);
      AtomicLong number = new AtomicLong();
      Function<byte[], T> parse =
          json -> row.apply(new Line(number.get(), tree.values(json)), json);
      return InputFiles.streamUntilNull(() -> next(reader, number, parse))
          .onClose(() -> Closeables.closeQuietly(reader));
    } catch (IOException e) {
      throw RefusedException.unreadable(file, e);
    }
  }

  private <T> @Nullable T next(
      BufferedReader reader, AtomicLong number, Function<byte[], T> parse) {
    try {
      for (String text = reader.readLine(); text != null; text = reader.readLine()) {
        number.incrementAndGet();
        if (!text.isBlank()) {
          return parse.apply(Framing.requirePayload(text.getBytes(UTF_8)));
        }
      }
      return null;
    } catch (BadValueException e) {
      throw mistake(
          number.get(), "%s. The file needs one whole JSON object on each line", e.detail());
    } catch (CharacterCodingException e) {
      throw new RefusedException(
          e, "Cannot read %s: it is not UTF-8 text. Save it as UTF-8.", name());
    } catch (IOException e) {
      throw RefusedException.unreadable(file, e);
    }
  }
}
