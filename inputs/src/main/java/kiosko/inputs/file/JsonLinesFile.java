package kiosko.inputs.file;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.AbstractIterator;
import com.google.common.collect.Streams;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import kiosko.core.failure.RefusedException;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.Field;
import kiosko.schemas.wire.Framing;
import kiosko.schemas.wire.JsonTree;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** A file with one JSON object on each line. */
public final class JsonLinesFile implements RowFile {
  private final Path file;

  public JsonLinesFile(Path file) {
    this.file = file;
  }

  public static boolean isNamedSo(Path file) {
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
      return Streams.stream(new Lines<>(reader, new JsonTree(fields), row))
          .onClose(() -> close(reader));
    } catch (IOException e) {
      throw InputFiles.unreadable(file, e);
    }
  }

  private static void close(Reader reader) {
    try {
      reader.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private final class Lines<T> extends AbstractIterator<T> {
    private final BufferedReader reader;
    private final JsonTree tree;
    private final BiFunction<Line, byte[], T> row;
    private long number;

    Lines(BufferedReader reader, JsonTree tree, BiFunction<Line, byte[], T> row) {
      this.reader = reader;
      this.tree = tree;
      this.row = row;
    }

    @Override
    protected @Nullable T computeNext() {
      try {
        for (String text = reader.readLine(); text != null; text = reader.readLine()) {
          number++;
          if (!text.isBlank()) {
            byte[] json = Framing.requirePayload(text.getBytes(UTF_8));
            return row.apply(new Line(number, tree.values(json)), json);
          }
        }
        return endOfData();
      } catch (BadValueException e) {
        throw mistake(number, e.detail() + ". The file needs one whole JSON object on each line");
      } catch (CharacterCodingException e) {
        throw new RefusedException(
            e, "Cannot read %s: it is not UTF-8 text. Save it as UTF-8.", name());
      } catch (IOException e) {
        throw InputFiles.unreadable(file, e);
      }
    }
  }
}
