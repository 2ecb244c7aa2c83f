package kiosko.inputs.file;

import de.siegmar.fastcsv.reader.CsvParseException;
import de.siegmar.fastcsv.reader.CsvReader;
import de.siegmar.fastcsv.reader.CsvRecord;
import de.siegmar.fastcsv.reader.FieldMismatchStrategy;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import kiosko.core.Limits;
import kiosko.core.failure.Causes;
import kiosko.core.failure.RefusedException;
import kiosko.core.text.Padding;
import org.jspecify.annotations.Nullable;

/** The rows of a CSV file that are not empty, with their cells trimmed. */
final class CsvRecords {
  record Cells(long line, List<String> cells) {
    /** The number of cells, without the empty ones at the end. */
    int filled() {
      int count = cells.size();
      while (count > 0 && cells.get(count - 1).isEmpty()) {
        count--;
      }
      return count;
    }
  }

  private CsvRecords() {}

  @SuppressWarnings("MustBeClosedChecker") // The stream's owner closes it.
  static Stream<Cells> read(Path file, String encoding, char delimiter) {
    try {
      CsvReader<CsvRecord> reader =
          CsvReader.builder()
              .fieldSeparator(delimiter)
              .detectBomHeader(true)
              .trimWhitespacesAroundQuotes(true)
              .extraFieldStrategy(FieldMismatchStrategy.IGNORE)
              .missingFieldStrategy(FieldMismatchStrategy.IGNORE)
              .allowUnclosedQuote(false)
              .maxBufferSize(Limits.MAX_RECORD_BYTES)
              .ofCsvRecord(InputFiles.open(file), Charset.forName(encoding));
      Stream<CsvRecord> records = reader.stream();
      Iterator<CsvRecord> rest = records.iterator();
      return InputFiles.streamUntilNull(() -> next(file, rest))
          .onClose(records::close)
          .filter(row -> row.filled() > 0);
    } catch (IOException | UncheckedIOException e) {
      throw RefusedException.unreadable(file, e);
    }
  }

  private static @Nullable Cells next(Path file, Iterator<CsvRecord> records) {
    try {
      if (!records.hasNext()) {
        return null;
      }
      CsvRecord record = records.next();
      String[] cells = new String[record.getFieldCount()];
      Arrays.setAll(cells, i -> Padding.trim(record.getField(i)));
      return new Cells(record.getStartingLineNumber(), Arrays.asList(cells));
    } catch (CsvParseException e) {
      Matcher line = Pattern.compile("line (\\d+)").matcher(String.valueOf(e.getMessage()));
      throw new RefusedException(
          e,
          "%s, line %s: %s. A quoted value ends with a quote, and a quote inside it is written twice.",
          file.getFileName(),
          line.find() ? line.group(1) : "1",
          Causes.reason(e));
    } catch (UncheckedIOException e) {
      throw RefusedException.unreadable(file, e);
    }
  }
}
