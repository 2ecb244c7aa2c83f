package kiosko.producer.replay;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import kiosko.schemas.failure.RefusedException;
import kiosko.schemas.file.CsvFile;
import kiosko.schemas.file.CsvSettings;
import kiosko.schemas.file.JsonLinesFile;
import kiosko.schemas.file.RowFile;
import kiosko.schemas.file.RowFile.Line;
import kiosko.schemas.file.TypedRows;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.Field;
import kiosko.schemas.wire.Framing;

/** A CSV or JSON Lines file of orders, every row of which is known to fit the pipeline. */
public final class OrderFile {
  private final Path path;
  private final Pipeline pipeline;
  private final RowFile file;
  private final TypedRows rows;
  private final RowEncoder encoder;
  private final long size;

  /** Reads the whole file, and refuses it at its first row that does not fit. */
  public OrderFile(Path path, Pipeline pipeline, CsvSettings settings) {
    if (Files.exists(path) && !Files.isRegularFile(path)) {
      throw new RefusedException(
          "%s is not a regular file. It has to be read twice: once to check it, once to send it.",
          path);
    }
    List<Field> fields = pipeline.fields();
    this.path = path;
    this.pipeline = pipeline;
    this.file =
        JsonLinesFile.isNamedSo(path)
            ? new JsonLinesFile(path)
            : new CsvFile(path, settings, fields.stream().map(Field::flatName).toList());
    this.rows = new TypedRows(file, fields, settings, pipeline.timezone(), Long.MAX_VALUE);
    this.encoder = RowEncoder.of(pipeline);
    try (Stream<Line> lines = rows.stream()) {
      this.size = lines.filter(line -> encode(line).length > 0).count();
    }
    if (size == 0) {
      throw new RefusedException("%s has no rows to send.", file.name());
    }
  }

  public Path path() {
    return path;
  }

  public String name() {
    return file.name();
  }

  public long size() {
    return size;
  }

  public List<Field> fields() {
    return pipeline.fields();
  }

  /** The stream must be closed. */
  public Stream<Line> rows() {
    return rows.stream();
  }

  Pipeline pipeline() {
    return pipeline;
  }

  byte[] encode(Line line) {
    try {
      return Framing.requirePayload(encoder.encode(line.values()));
    } catch (BadValueException e) {
      throw file.mistake(line.number(), e.detail());
    }
  }
}
