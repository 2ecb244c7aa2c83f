package kiosko.inputs.draft;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kiosko.core.failure.RefusedException;
import kiosko.core.text.Names;
import kiosko.inputs.dimension.DimensionFiles;
import kiosko.inputs.file.CsvFile;
import kiosko.inputs.file.JsonLinesFile;
import kiosko.inputs.file.RowFile;
import kiosko.inputs.file.Samples;
import kiosko.inputs.typing.TypeGuess;
import kiosko.schemas.pipeline.CsvSettings;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;
import org.jspecify.annotations.Nullable;

/** The first rows of a CSV file, or some records, by column, with a guess at each column's type. */
final class Sample {
  private static final int ROWS = 100_000;
  private static final int BYTES_PER_CELL = 16;

  private static final Pattern INDEX = Pattern.compile("\\[(\\d*|\\*)\\]");
  private static final Pattern KEY_NAME =
      Pattern.compile(".*(id|key|code|sku|zip)|(.*_)?(no|nr|number|order)");

  final Path path;
  final List<Field> columns;

  /** The columns with names such as {@code items[0]}, which a pipeline cannot read. */
  final List<String> indexed = new ArrayList<>();

  private final Map<String, List<@Nullable String>> values = new HashMap<>();
  private final int rows;

  Sample(Path path, CsvSettings settings) {
    if (JsonLinesFile.hasExtension(path) || DimensionFiles.isColumnar(path)) {
      throw new RefusedException(
          "init cannot read %s: it drafts dimensions only from CSV files, and orders from CSV or JSON Lines. Leave it out, and add it to the draft as docs/pipeline.md shows.",
          path);
    }
    CsvFile file = new CsvFile(path, settings, List.of());
    List<Field> header = new ArrayList<>();
    for (Field column : file.columns()) {
      if (INDEX.matcher(column.name()).find()) {
        indexed.add(column.name());
      } else {
        header.add(column);
      }
    }
    if (header.isEmpty()) {
      throw new RefusedException(
          "%s has no column with a name that a pipeline can use. Name them in its first line.",
          file.name());
    }
    List<RowFile.Line> lines;
    try (Stream<RowFile.Line> all = file.read(header)) {
      lines = Samples.first(all, ROWS, Sample::bytesOf);
    }
    for (int i = 0; i < header.size(); i++) {
      List<@Nullable String> column = new ArrayList<>();
      for (RowFile.Line line : lines) {
        column.add(
            line.values()[i] instanceof String text && !file.isNullMarker(text) ? text : null);
      }
      if (values.put(header.get(i).name(), column) != null) {
        throw new RefusedException(
            "%s has two columns that a table would name %s. Rename one.",
            file.name(), header.get(i).name());
      }
    }
    this.path = path;
    this.rows = lines.size();
    this.columns = Field.names(header).stream().map(name -> guess(name, values(name))).toList();
  }

  /** For records. {@code name} takes the place of a file's name in {@link #stem}. */
  Sample(String name, int rows, Map<Field, List<@Nullable String>> values) {
    this.path = Path.of(name);
    this.rows = rows;
    this.columns = List.copyOf(values.keySet());
    values.forEach((column, texts) -> this.values.put(column.name(), texts));
  }

  private static long bytesOf(RowFile.Line line) {
    return Arrays.stream(line.values())
        .mapToLong(value -> BYTES_PER_CELL + (value instanceof String text ? text.length() : 0L))
        .sum();
  }

  static Field guess(String name, List<@Nullable String> values) {
    Field guessed = TypeGuess.of(name, values);
    // A key is a name, not an amount, and the next one may have a letter in it.
    boolean text = isKeyName(name) && guessed.type().isWholeNumber();
    return text
        ? new Field(name, ValueType.STRING, guessed.nullable(), List.of(name), null)
        : guessed;
  }

  static boolean isKeyName(String name) {
    return KEY_NAME.matcher(name).matches();
  }

  /** The file's name without its endings, as a column's name would have it. */
  String stem() {
    return Names.normalize(
            String.valueOf(path.getFileName()).replaceAll("(?i)(\\.(csv|tsv|txt))?(\\.gz)?$", ""))
        .replace('-', '_');
  }

  /** Whether a column of times has no time of day, or only midnights. */
  boolean holdsDays(String name) {
    return values(name).stream()
        .allMatch(text -> text == null || text.matches("[^:]*|.*[ T]0?0:00(:00(\\.0+)?)?Z?"));
  }

  int rows() {
    return rows;
  }

  List<@Nullable String> values(String column) {
    return requireNonNull(values.get(column));
  }

  /** How many different combinations these columns have. */
  int distinct(List<String> names) {
    List<List<@Nullable String>> chosen = names.stream().map(this::values).toList();
    return IntStream.range(0, rows)
        .mapToObj(row -> chosen.stream().map(column -> column.get(row)).toList())
        .collect(toSet())
        .size();
  }
}
