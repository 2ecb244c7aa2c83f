package kiosko.cli.output;

import static java.nio.charset.StandardCharsets.UTF_8;
import static kiosko.core.text.Text.oneLine;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.github.mustachejava.DefaultMustacheFactory;
import com.google.common.io.Resources;
import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One page that loads nothing from the network. The template escapes every value, and charts get
 * theirs as JSON in an attribute, so users' text never becomes markup or script.
 *
 * @param status pass, fail, unsure or plain: the colour of the headline
 * @param context what a reader must know before the figures
 */
public record HtmlPage(
    String title, String headline, String status, List<String> context, List<Section> sections) {
  private static final String CHART_LIBRARY =
      "META-INF/resources/webjars/echarts/5.3.1/dist/echarts.min.js";

  /** Each part may be absent. A chart is JSON that {@code page.js} draws. */
  public record Section(
      String heading,
      List<Bars> bars,
      List<String> charts,
      @Nullable Table table,
      List<String> notes,
      @Nullable String repeat) {
    static Section ofBars(String heading, List<Bars> bars) {
      return new Section(heading, bars, List.of(), null, List.of(), null);
    }

    static Section ofCharts(String heading, List<ObjectNode> charts, List<String> notes) {
      return new Section(
          heading, List.of(), charts.stream().map(Json::print).toList(), null, notes, null);
    }

    /** The first row is the header; columns from {@code firstFigure} on are figures. */
    static Section ofTable(
        String heading, List<List<String>> cells, int firstFigure, List<String> notes) {
      List<TableRow> rows = cells.stream().map(row -> TableRow.of(row, firstFigure)).toList();
      return new Section(
          heading,
          List.of(),
          List.of(),
          new Table(rows.get(0), rows.subList(1, rows.size())),
          notes,
          null);
    }

    /** Ends it with the command that repeats the run. */
    Section repeatedBy(String command) {
      return new Section(heading, bars, charts, table, notes, command);
    }
  }

  /** A bar chart. It is plain HTML, so that long labels wrap. */
  public record Bars(String caption, List<Bar> rows) {
    static <T> Bars of(
        String caption,
        List<T> items,
        Function<T, String> label,
        ToDoubleFunction<T> value,
        Function<T, String> figure) {
      double largest = items.stream().mapToDouble(value).map(Math::abs).max().orElse(0);
      return new Bars(
          caption,
          items.stream()
              .map(
                  item ->
                      new Bar(
                          oneLine(label.apply(item)),
                          figure.apply(item),
                          Math.round(1000 * Math.abs(value.applyAsDouble(item)) / largest) / 10.0,
                          value.applyAsDouble(item) < 0))
              .toList());
    }
  }

  /** {@code percent} is of the longest bar. */
  public record Bar(String label, String amount, double percent, boolean negative) {}

  /** A header and its rows. */
  public record Table(TableRow header, List<TableRow> rows) {}

  /** One row. */
  public record TableRow(List<Cell> cells) {
    static TableRow of(List<String> texts, int firstFigure) {
      IntFunction<Cell> cell = i -> new Cell(oneLine(texts.get(i)), i >= firstFigure);
      return new TableRow(IntStream.range(0, texts.size()).mapToObj(cell).toList());
    }
  }

  /** A figure is aligned to the right. */
  public record Cell(String text, boolean figure) {
    /** Such as a date, which a browser would break at its hyphens. */
    public boolean isBrief() {
      return text.length() <= "yyyy-mm-dd".length();
    }
  }

  public String render() throws IOException {
    boolean hasCharts = sections.stream().anyMatch(section -> !section.charts.isEmpty());
    Map<String, Object> assets =
        Map.of(
            "scripts",
            hasCharts
                ? List.of(resource(CHART_LIBRARY), resource("kiosko/html/page.js"))
                : List.of(),
            "style",
            resource("kiosko/html/page.css"));
    StringWriter page = new StringWriter();
    new DefaultMustacheFactory()
        .compile(new StringReader(resource("kiosko/html/page.mustache")), "page")
        .execute(page, List.of(assets, this))
        .flush();
    return page.toString();
  }

  private static String resource(String name) throws IOException {
    return Resources.toString(Resources.getResource(name), UTF_8);
  }
}
