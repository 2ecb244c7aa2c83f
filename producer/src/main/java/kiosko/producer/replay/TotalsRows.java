package kiosko.producer.replay;

import static kiosko.core.text.Text.format;

import com.google.common.base.CharMatcher;
import java.util.List;
import java.util.regex.Pattern;
import kiosko.core.text.Text;
import kiosko.inputs.file.RowFile;
import kiosko.inputs.file.RowFile.Line;
import kiosko.schemas.value.Field;
import org.jspecify.annotations.Nullable;

/**
 * Refuses a spreadsheet's row of totals, which as an order would count the others twice.
 *
 * <p>A real order may show one sign of such a row: its customer is called Total, or its quantity is
 * the sum of those above. So a row is refused on two signs, or if its whole id is such a word.
 */
final class TotalsRows {
  private static final Pattern LABEL =
      Pattern.compile(
          "(?iu)(.*\\s)?((sub-?|grand|sous-)?tota(l|ls|le|al|ux)|sum|suma|somme|(zwischen)?summe|gesamt\\p{L}*|итого|合計|合计|总计)[:.]?(\\s.*)?");
  private static final CharMatcher DIGIT = CharMatcher.inRange('0', '9');
  // A sheet may round its total to the cent.
  private static final double MAX_DIFFERENCE = 0.005;

  private final RowFile file;
  private final List<Field> fields;
  private final List<Integer> id;
  private final double[] sums;
  private final long[] filled;
  private final long[] withDigits;
  private long rows;
  private @Nullable Line suspectIfLast;

  TotalsRows(RowFile file, List<Field> fields, List<String> id) {
    this.file = file;
    this.fields = fields;
    this.id = id.stream().map(Field.names(fields)::indexOf).toList();
    this.sums = new double[fields.size()];
    this.filled = new long[fields.size()];
    this.withDigits = new long[fields.size()];
  }

  /** Call it with each typed row, in order. */
  void check(Line line) {
    @Nullable Object[] values = line.values();
    int numbers = 0;
    int summed = 0;
    boolean gap = false;
    for (int i = 0; i < values.length; i++) {
      gap |= values[i] == null && rows > 0 && filled[i] == rows;
      if (values[i] instanceof Number number && !id.contains(i)) {
        numbers++;
        summed +=
            sums[i] != 0 && Math.abs(number.doubleValue() - sums[i]) <= MAX_DIFFERENCE ? 1 : 0;
      }
    }
    // After one row, an equal amount is no sum.
    boolean allSums = rows > 1 && numbers > 0 && summed == numbers;
    for (int i = 0; i < values.length; i++) {
      if (values[i] instanceof String text) {
        boolean inId = id.contains(i);
        boolean labelsId = inId && (id.size() == 1 || gap || (rows > 1 && summed > 0));
        boolean unlikeIdsAbove = inId && withDigits[i] == rows && !hasDigit(text);
        if (((labelsId || allSums) && LABEL.matcher(text).matches())
            || (allSums && unlikeIdsAbove)) {
          refuse(line, format("its %s is %s", fields.get(i).name(), Text.quoted(text)));
        }
      }
    }
    suspectIfLast = allSums && gap ? line : null;
    add(values);
  }

  /** Call it after the last row. */
  void finish() {
    if (suspectIfLast != null) {
      refuse(
          suspectIfLast,
          "it is the last, holds the sums of the rows above, and leaves empty what they all fill");
    }
  }

  private void add(@Nullable Object[] values) {
    rows++;
    for (int i = 0; i < values.length; i++) {
      filled[i] += values[i] == null ? 0 : 1;
      sums[i] += values[i] instanceof Number number ? number.doubleValue() : 0;
      withDigits[i] += id.contains(i) && values[i] instanceof String text && hasDigit(text) ? 1 : 0;
    }
  }

  private static boolean hasDigit(String text) {
    return DIGIT.matchesAnyOf(text);
  }

  private void refuse(Line line, String evidence) {
    throw file.mistake(
        line.number(),
        "this looks like a row of totals, which would count the other orders twice: %s. Delete it. If it is an order, send the orders as JSON Lines",
        evidence);
  }
}
