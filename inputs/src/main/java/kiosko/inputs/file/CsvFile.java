package kiosko.inputs.file;

import static java.util.Comparator.comparingLong;
import static java.util.Objects.requireNonNullElse;
import static kiosko.core.failure.Setting.DELIMITER;
import static kiosko.core.failure.Setting.ENCODING;
import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.format;

import de.siegmar.fastcsv.reader.CsvParseException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import kiosko.core.failure.RefusedException;
import kiosko.core.text.Names;
import kiosko.core.text.Text;
import kiosko.inputs.file.CsvRecords.Cells;
import kiosko.inputs.file.RowFile.Line;
import kiosko.schemas.pipeline.CsvSettings;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;
import org.jspecify.annotations.Nullable;

/** A CSV file as people save it: any common delimiter, and perhaps a title above the header. */
public final class CsvFile implements RowFile {
  private static final List<Character> COMMON_DELIMITERS = List.of(',', ';', '\t', '|');
  private static final int ROWS_SEARCHED = 50;
  private static final char UNDECODABLE = '\uFFFD';

  private final Path file;
  private final CsvSettings settings;
  private final Header header;

  /** A candidate for the header, with the evidence for it. */
  private record Header(
      char delimiter, Cells row, long wantedNames, boolean fitsRowsBelow, long named) {
    static final Comparator<Header> LIKELIHOOD =
        comparingLong(Header::wantedNames)
            .thenComparing(header -> header.fitsRowsBelow && header.named > 1)
            .thenComparingLong(Header::named)
            .thenComparingLong(header -> -header.row.line());
  }

  /** Opens the file and finds its header, preferring the row with the most of the wanted names. */
  public CsvFile(Path file, CsvSettings settings, Collection<String> wantedNames) {
    this.file = file;
    this.settings = settings;
    Character declared = settings.delimiter();
    this.header =
        (declared == null ? COMMON_DELIMITERS : List.of(declared))
            .stream()
                .flatMap(delimiter -> candidates(delimiter, wantedNames))
                .max(Header.LIKELIHOOD)
                .orElseThrow(this::noHeader);
    String text = String.join("", header.row().cells());
    if (text.startsWith("PAR1\25")) {
      throw new RefusedException(
          "%s is a Parquet file. Only a dimension can be one, and its name must end in .parquet.",
          name());
    }
    if (text.startsWith("PK\3\4") || text.indexOf(0) >= 0) {
      throw new RefusedException(
          "%s is not %s text. Save it as CSV, or name its encoding, such as %s.",
          name(), settings.encoding(), settings.spell(ENCODING, "UTF-16LE"));
    }
    header.row().cells().forEach(cell -> requireDecoded(header.row(), cell));
  }

  private RefusedException noHeader() {
    return new RefusedException(
        "%s is empty, or its first line has a broken quote. It needs a header and at least one row.",
        name());
  }

  private Stream<Header> candidates(char delimiter, Collection<String> wanted) {
    List<Cells> rows = new ArrayList<>();
    try (Stream<Cells> all = CsvRecords.read(file, settings.encoding(), delimiter)) {
      all.limit(ROWS_SEARCHED).forEachOrdered(rows::add);
    } catch (RefusedException e) {
      // Quotes look broken under the wrong delimiter. Real damage is reported when rows are read.
      if (!(e.getCause() instanceof CsvParseException)
          || (rows.isEmpty() && settings.delimiter() != null)) {
        throw e;
      }
    }
    List<Header> candidates = new ArrayList<>();
    for (int i = 0; i < rows.size(); i++) {
      Cells row = rows.get(i);
      List<String> names =
          row.cells().stream().map(Names::normalize).filter(name -> !name.isEmpty()).toList();
      boolean fits = i + 1 == rows.size() || rows.get(i + 1).cells().size() == row.cells().size();
      candidates.add(
          new Header(
              delimiter, row, wanted.stream().filter(names::contains).count(), fits, names.size()));
      // With no names to go by, the first full row is the header: only titles stand above one.
      if (wanted.isEmpty() && fits && names.size() > 1 && names.size() >= row.cells().size() - 1) {
        break;
      }
    }
    return candidates.stream();
  }

  @Override
  public String name() {
    return String.valueOf(file.getFileName());
  }

  @Override
  public List<Field> columns() {
    return header.row().cells().stream()
        .filter(cell -> !Names.normalize(cell).isEmpty())
        .map(cell -> Field.optional(cell, ValueType.STRING))
        .toList();
  }

  @Override
  public boolean mayGroupWithPoints() {
    return header.delimiter() != ',';
  }

  /** As MySQL, PostgreSQL, Hive and ClickHouse write it. */
  @Override
  public boolean isNullMarker(String text) {
    return text.equals("\\N");
  }

  @Override
  public Stream<Line> read(List<Field> fields) {
    int[] positions = fields.stream().mapToInt(this::position).toArray();
    Width width = new Width();
    return CsvRecords.read(file, settings.encoding(), header.delimiter())
        .filter(
            row -> row.line() > header.row().line() && !row.cells().equals(header.row().cells()))
        .map(row -> line(width.require(row), positions));
  }

  private Line line(Cells row, int[] positions) {
    @Nullable Object[] values = new Object[positions.length];
    for (int i = 0; i < positions.length; i++) {
      String cell = withoutFormula(requireDecoded(row, row.cells().get(positions[i])));
      values[i] = cell.isEmpty() ? null : cell.replace("\r\n", "\n");
    }
    return new Line(row.line(), values);
  }

  /** Exports for spreadsheets write {@code ="007"}, so that the zeros stay. */
  private static String withoutFormula(String cell) {
    return cell.startsWith("=\"") && cell.indexOf('"', 2) == cell.length() - 1
        ? cell.substring(2, cell.length() - 1)
        : cell;
  }

  private int position(Field field) {
    return ColumnNames.find(
        field,
        header.row().cells(),
        problem -> mistake(header.row().line(), "the header has %s", problem));
  }

  private String requireDecoded(Cells row, String cell) {
    if (cell.indexOf(UNDECODABLE) >= 0) {
      throw mistake(
          row.line(),
          "%s is not %s text. Save the file as UTF-8, or name its encoding, such as %s",
          Text.quoted(cell),
          settings.encoding(),
          settings.spell(ENCODING, "windows-1252"));
    }
    return cell;
  }

  /** Rows may all end in the same empty cells. One that differs has lost or gained a delimiter. */
  private final class Width {
    private @Nullable Cells first;

    Cells require(Cells latest) {
      first = requireNonNullElse(first, latest);
      Cells wider = first.cells().size() > latest.cells().size() ? first : latest;
      boolean uneven =
          first.cells().size() != latest.cells().size()
              && wider.cells().size() > header.row().cells().size();
      Cells row = uneven ? wider : latest;
      int named = header.row().filled();
      int size = row.cells().size();
      if (uneven || size < named || row.filled() > named) {
        String advice =
            size < named
                ? "Complete it"
                : format(
                    "Put quotes around a value that holds the delimiter, or set %s if that is the delimiter",
                    settings.spell(DELIMITER, ";"));
        String fields = counted(size, "field");
        throw mistake(
            row.line(), "the row has %s where the header has %d. %s", fields, named, advice);
      }
      return row;
    }
  }
}
