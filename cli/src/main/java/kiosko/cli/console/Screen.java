package kiosko.cli.console;

import static kiosko.core.text.Text.oneLine;

import java.io.PrintWriter;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import kiosko.cli.output.TextTable;
import org.jspecify.annotations.Nullable;

/** The live lines at the bottom of a terminal, which are redrawn below ordinary output. */
final class Screen {
  private static final String NO_WRAP = "\033[?7l";
  private static final String WRAP = "\033[?7h";
  private static final String CLEAR_LINE = "\033[K";
  private static final String CLEAR_BELOW = "\033[J";

  private final PrintWriter terminal;
  private final int rows;
  private final int columns;
  private int drawn;

  Screen(PrintWriter terminal, int rows, int columns) {
    this.terminal = terminal;
    this.rows = rows;
    this.columns = columns;
  }

  /** Null unless standard error is a terminal, whose size the launcher then passes on. */
  static @Nullable Screen open(PrintWriter err) {
    Matcher size =
        Pattern.compile("([1-9]\\d*) ([1-9]\\d+)")
            .matcher(System.getProperty("kiosko.terminal", ""));
    return size.matches()
        ? new Screen(err, Integer.parseInt(size.group(1)), Integer.parseInt(size.group(2)))
        : null;
  }

  synchronized void draw(List<String> lines) {
    StringBuilder frame = new StringBuilder(home()).append(NO_WRAP);
    List<String> shown = lines.subList(0, Math.min(lines.size(), rows - 1));
    shown.forEach(
        line -> frame.append(TextTable.fit(line, columns - 1)).append(CLEAR_LINE).append('\n'));
    terminal.print(frame.append(CLEAR_BELOW).append(WRAP));
    terminal.flush();
    drawn = shown.size();
  }

  /** Prints a permanent line over the live ones, which the next draw puts back below it. */
  synchronized void print(String line) {
    terminal.println(home() + CLEAR_BELOW + oneLine(line));
    drawn = 0;
  }

  private String home() {
    return drawn == 0 ? "\r" : "\r\033[" + drawn + "A";
  }
}
