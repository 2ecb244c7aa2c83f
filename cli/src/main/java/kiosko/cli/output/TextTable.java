package kiosko.cli.output;

import static kiosko.core.text.Text.oneLine;

import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.IntPredicate;
import kiosko.core.text.Text;
import org.jline.utils.AttributedString;

/** Columns of text, aligned by their width on a terminal. */
public final class TextTable {
  private final List<List<String>> rows = new ArrayList<>();
  private final IntPredicate alignedRight;

  public TextTable(IntPredicate alignedRight) {
    this.alignedRight = alignedRight;
  }

  public TextTable add(String... cells) {
    return add(List.of(cells));
  }

  public TextTable add(List<String> cells) {
    rows.add(cells.stream().map(Text::oneLine).toList());
    return this;
  }

  public List<String> lines(String indent) {
    int[] widths = new int[rows.stream().mapToInt(List::size).max().orElse(0)];
    for (List<String> row : rows) {
      for (int i = 0; i < row.size(); i++) {
        widths[i] = Math.max(widths[i], width(row.get(i)));
      }
    }
    return rows.stream().map(row -> (indent + line(row, widths)).stripTrailing()).toList();
  }

  /** The text, cut to fit so many columns. */
  public static String fit(String text, int columns) {
    AttributedString safe = new AttributedString(oneLine(text));
    return safe.columnLength() <= columns
        ? safe.toString()
        : safe.columnSubSequence(0, columns - 1) + "…";
  }

  private String line(List<String> cells, int[] widths) {
    StringJoiner line = new StringJoiner("  ");
    for (int i = 0; i < cells.size(); i++) {
      String padding = " ".repeat(widths[i] - width(cells.get(i)));
      line.add(alignedRight.test(i) ? padding + cells.get(i) : cells.get(i) + padding);
    }
    return line.toString();
  }

  private static int width(String cell) {
    return new AttributedString(cell).columnLength();
  }
}
