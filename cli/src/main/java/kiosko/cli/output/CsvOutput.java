package kiosko.cli.output;

import static kiosko.core.text.Text.oneLine;

import com.google.common.collect.Lists;
import de.siegmar.fastcsv.writer.CsvWriter;
import de.siegmar.fastcsv.writer.LineDelimiter;
import java.io.Flushable;
import java.io.IOException;
import java.io.Writer;
import java.math.BigDecimal;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** CSV in which a user's text stays text, to a spreadsheet and on a terminal. */
final class CsvOutput implements Flushable {
  private static final Pattern FORMULA = Pattern.compile("[\\s\\p{Z}]*[=+@＝＋＠－-]");

  /** A number that is written with all of its decimal places. */
  record Figure(BigDecimal value) {
    @Override
    public String toString() {
      return value.toPlainString();
    }
  }

  private final CsvWriter csv;

  CsvOutput(Writer out) {
    this.csv = CsvWriter.builder().lineDelimiter(LineDelimiter.LF).build(out);
  }

  void write(List<? extends @Nullable Object> values) {
    csv.writeRecord(Lists.transform(values, CsvOutput::cell));
  }

  @Override
  public void flush() throws IOException {
    csv.flush();
  }

  /** A spreadsheet would run text that starts like a formula; an apostrophe keeps it text. */
  private static String cell(@Nullable Object value) {
    if (value instanceof String text) {
      boolean isFormula =
          !text.isEmpty()
              && !Character.isLetterOrDigit(text.charAt(0))
              && FORMULA.matcher(text).lookingAt();
      return isFormula ? "'" + oneLine(text) : oneLine(text);
    }
    return value == null ? "" : Figures.text(value);
  }
}
