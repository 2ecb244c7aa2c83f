package kiosko.producer.replay;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Supplier;
import java.util.stream.Stream;
import kiosko.core.failure.RefusedException;
import kiosko.core.failure.Setting;
import kiosko.core.time.Background;
import kiosko.inputs.file.CsvFile;
import kiosko.inputs.file.JsonLinesFile;
import kiosko.inputs.file.RowFile;
import kiosko.inputs.file.RowFile.Line;
import kiosko.inputs.typing.TypedRows;
import kiosko.schemas.pipeline.CsvSettings;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.pipeline.Pipeline.WireFormat;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.Conversion;
import kiosko.schemas.value.Field;
import kiosko.schemas.wire.Framing;
import org.jspecify.annotations.Nullable;

/**
 * A CSV or JSON Lines file of orders, every row of which is known to fit the pipeline, unless
 * {@link #isUnconverted}.
 */
public final class OrderFile {
  /**
   * One order.
   *
   * @param written its values as the file holds them
   * @param typed its values in the types of the pipeline's fields
   * @param value makes the record's value, without a registry's header
   */
  record Row(Line written, Line typed, Supplier<byte[]> value) {}

  private static final long ROWS_TO_GUESS_FROM = 1000;

  private final Path path;
  private final Pipeline pipeline;
  private final RowFile file;
  private final boolean isUnconverted;
  private final List<Field> fields;
  private final Supplier<Stream<Row>> rows;
  private final long size;

  /** Reads the whole file, and refuses it at its first row that does not fit. */
  public OrderFile(Path path, Pipeline pipeline, CsvSettings settings) {
    if (Files.exists(path) && !Files.isRegularFile(path)) {
      throw new RefusedException(
          "%s is not a regular file. It has to be read twice: once to check it, once to send it.",
          path);
    }
    boolean isVerbatim =
        JsonLinesFile.hasExtension(path) && pipeline.wireFormat() == WireFormat.JSON;
    RowEncoder.requireWritable(pipeline, Setting.FROM.toString());
    if (!isVerbatim && pipeline.hasItems()) {
      throw new RefusedException(
          "Orders with items are sent only from JSON Lines, with format: json.");
    }
    this.path = path;
    this.pipeline = pipeline;
    this.isUnconverted =
        isVerbatim && (pipeline.hasItems() || !pipeline.shape().conditions().isEmpty());
    this.fields =
        isUnconverted
            ? pipeline.idFields()
            : pipeline.fields().stream().filter(Field::isInValue).toList();
    this.file =
        JsonLinesFile.hasExtension(path)
            ? new JsonLinesFile(path)
            : new CsvFile(path, settings, fields().stream().map(Field::flatName).toList());
    if (isVerbatim) {
      this.rows = verbatim((JsonLinesFile) file);
      this.size = checkAndCount(rows);
    } else {
      // Detecting formats may take the whole file. Meanwhile it is checked with those of its start.
      Background<TypedRows> detection =
          new Background<>("formats", () -> detect(settings, Long.MAX_VALUE));
      OptionalLong checked = checkEarly(settings, detection);
      this.rows = encoded(detection.get());
      this.size = checked.orElseGet(() -> checkAndCount(rows));
    }
    if (size == 0) {
      throw new RefusedException("%s has no rows to send.", file.name());
    }
  }

  /** Each line is the record, so it is read as the job will read it. */
  private Supplier<Stream<Row>> verbatim(JsonLinesFile lines) {
    List<Conversion> conversions = conversions();
    return () ->
        lines.read(
            fields(),
            (line, json) ->
                new Row(line, isUnconverted ? line : converted(line, conversions), () -> json));
  }

  private List<Conversion> conversions() {
    return pipeline.conversions().stream().filter(each -> fields.contains(each.field())).toList();
  }

  private Line converted(Line line, List<Conversion> conversions) {
    @Nullable Object[] values = new Object[conversions.size()];
    try {
      for (int i = 0; i < values.length; i++) {
        values[i] = conversions.get(i).applyNullable(line.values()[i]);
      }
    } catch (BadValueException e) {
      throw file.mistake(line.number(), "%s", e.detail());
    }
    return new Line(line.number(), values);
  }

  private TypedRows detect(CsvSettings settings, long rowsToRead) {
    return new TypedRows(file, conversions(), line -> line, settings, rowsToRead);
  }

  /** The number of rows. Empty if the file must be checked again, with all of it detected. */
  private OptionalLong checkEarly(CsvSettings settings, Background<TypedRows> detection) {
    try {
      TypedRows guess = detect(settings, ROWS_TO_GUESS_FROM);
      long count = checkAndCount(encoded(guess));
      return guess.readsLike(detection.get()) ? OptionalLong.of(count) : OptionalLong.empty();
    } catch (RefusedException perhapsOnlyOfTheGuess) {
      return OptionalLong.empty();
    }
  }

  private Supplier<Stream<Row>> encoded(TypedRows types) {
    RowEncoder encoder = RowEncoder.of(pipeline);

    return () ->
        file.read(fields())
            .map(
                line -> {
                  Line typed = types.typed(line);
                  return new Row(line, typed, () -> encode(encoder, typed));
                });
  }

  private byte[] encode(RowEncoder encoder, Line line) {
    try {
      return Framing.requirePayload(encoder.encode(line.values()));
    } catch (BadValueException e) {
      throw file.mistake(line.number(), "%s", e.detail());
    }
  }

  private long checkAndCount(Supplier<Stream<Row>> read) {
    TotalsRows totals = new TotalsRows(file, fields(), pipeline.id());
    long count = 0;
    try (Stream<Row> all = read.get()) {
      for (Iterator<Row> rest = all.iterator(); rest.hasNext(); count++) {
        Row row = rest.next();
        byte[] unused = row.value().get();
        if (file instanceof CsvFile) {
          totals.check(row.typed());
        }
      }
    }
    totals.finish();
    return count;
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

  /** The fields whose values are in each row. */
  public List<Field> fields() {
    return fields;
  }

  /**
   * Whether lines are sent unchecked, since items or conditions decide which fields one needs. Its
   * rows then have only the id, as it is written.
   */
  public boolean isUnconverted() {
    return isUnconverted;
  }

  /** The records' values, without a registry's header. The stream must be closed. */
  public Stream<byte[]> values() {
    return rows.get().map(row -> row.value().get());
  }

  /** The typed rows. The stream must be closed. */
  public Stream<Line> rows() {
    return rows.get().map(Row::typed);
  }

  /** The stream must be closed. */
  Stream<Row> orders() {
    return rows.get();
  }

  Pipeline pipeline() {
    return pipeline;
  }
}
