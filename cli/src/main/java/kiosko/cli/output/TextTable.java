package kiosko.cli.output;

import static java.util.stream.Collectors.joining;
import static kiosko.core.text.Text.oneLine;

import java.util.ArrayList;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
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
    return rows.stream()
        .map(
            row ->
                (indent
                        + IntStream.range(0, row.size())
                            .mapToObj(i -> pad(row.get(i), widths[i], alignedRight.test(i)))
                            .collect(joining("  ")))
                    .stripTrailing())
        .toList();
  }

  /** The text, cut to fit so many columns. */
  public static String fit(String text, int columns) {
    AttributedString safe = new AttributedString(oneLine(text));
    return safe.columnLength() <= columns
        ? safe.toString()
        : safe.columnSubSequence(0, columns - 1) + "…";
  }

  private static String pad(String cell, int width, boolean right) {
    String padding = " ".repeat(width - width(cell));
    return right ? padding + cell : cell + padding;
  }

  private static int width(String cell) {
    return new AttributedString(cell).columnLength();
  }
}
