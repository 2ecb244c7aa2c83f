package kiosko.producer.replay;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import kiosko.core.failure.RefusedException;
import kiosko.core.failure.Setting;
import kiosko.inputs.file.CsvFile;
import kiosko.inputs.file.JsonLinesFile;
import kiosko.inputs.file.RowFile;
import kiosko.inputs.file.RowFile.Line;
import kiosko.inputs.typing.FormatDetector;
import kiosko.inputs.typing.RowParser;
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

  private record Checked(@Nullable RowParser parser, long rows) {}

  private static final long ROWS_TO_GUESS_FROM = 1000;

  private final Path path;
  private final Pipeline pipeline;
  private final RowFile file;
  private final boolean isUnconverted;
  private final List<Field> fields;
  // Null if each line is the record.
  private final @Nullable RowParser parser;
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
    Checked checked =
        isVerbatim
            ? new Checked(null, checkAndCount(verbatim(OrderFile::requireEncodable)))
            : detectAndCheck(settings);
    this.parser = checked.parser;
    this.size = checked.rows;
    if (size == 0) {
      throw new RefusedException("%s has no rows to send.", file.name());
    }
  }

  /** Each line is the record, so it is read as the job will read it. */
  private <T> Stream<T> verbatim(Function<Row, T> mapper) {
    List<Conversion> conversions = conversions();
    return new JsonLinesFile(path)
        .read(
            fields,
            (line, json) ->
                mapper.apply(
                    new Row(
                        line, isUnconverted ? line : converted(line, conversions), () -> json)));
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

  /** Detecting formats may take the whole file. Meanwhile it is checked with those of its start. */
  private Checked detectAndCheck(CsvSettings settings) {
    Supplier<FormatDetector> detectors = () -> new FormatDetector(file, conversions(), settings);
    try {
      RowParser guess = detectors.get().detectIn(file.read(fields).limit(ROWS_TO_GUESS_FROM));
      FormatDetector whole = detectors.get();
      long rows =
          checkAndCount(
              parsed(guess, file.read(fields).peek(whole::observe), OrderFile::requireEncodable));
      RowParser detected = whole.finish();
      if (guess.readsLike(detected)) {
        return new Checked(detected, rows);
      }
    } catch (RefusedException perhapsOnlyOfTheGuess) {
      // The check below says so if it is the file's fault.
    }
    RowParser detected = detectors.get().detectIn(file.read(fields));
    return new Checked(
        detected, checkAndCount(parsed(detected, file.read(fields), OrderFile::requireEncodable)));
  }

  private <T> Stream<T> parsed(RowParser types, Stream<Line> lines, Function<Row, T> mapper) {
    return types.parse(
        lines,
        () -> {
          RowEncoder encoder = RowEncoder.of(pipeline);
          return (line, typed) -> mapper.apply(new Row(line, typed, () -> encode(encoder, typed)));
        });
  }

  /** Returns its typed values. */
  private static Line requireEncodable(Row row) {
    byte[] unused = row.value().get();
    return row.typed();
  }

  private byte[] encode(RowEncoder encoder, Line line) {
    try {
      return Framing.requirePayload(encoder.encode(line.values()));
    } catch (BadValueException e) {
      throw file.mistake(line.number(), "%s", e.detail());
    }
  }

  private long checkAndCount(Stream<Line> typed) {
    TotalsRows totals = new TotalsRows(file, fields(), pipeline.id());
    long count = 0;
    try (typed) {
      for (Iterator<Line> rest = typed.iterator(); rest.hasNext(); count++) {
        Line line = rest.next();
        if (file instanceof CsvFile) {
          totals.check(line);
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
    return read(row -> row.value().get());
  }

  /** The typed rows. The stream must be closed. */
  public Stream<Line> rows() {
    return read(Row::typed);
  }

  /**
   * {@code mapper} runs on other threads, and only it may ask for a row's value, since encoders are
   * not thread-safe. The stream must be closed.
   */
  <T> Stream<T> read(Function<Row, T> mapper) {
    return parser == null ? verbatim(mapper) : parsed(parser, file.read(fields), mapper);
  }

  Pipeline pipeline() {
    return pipeline;
  }
}
