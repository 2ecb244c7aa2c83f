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
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One page that loads nothing from the network. The template escapes every value, and charts get
 * theirs as JSON in an attribute, so users' text never becomes markup or script.
 *
 * @param status pass, fail or plain: the colour of the headline
 */
public record HtmlPage(String title, String headline, String status, List<Section> sections) {
  private static final String CHART_LIBRARY =
      "META-INF/resources/webjars/echarts/5.3.1/dist/echarts.min.js";

  /** Each part may be absent. A chart is JSON that {@code page.js} draws. */
  public record Section(
      String heading, List<String> charts, @Nullable Table table, List<String> notes) {
    static Section ofCharts(String heading, List<ObjectNode> charts) {
      return new Section(heading, charts.stream().map(Json::print).toList(), null, List.of());
    }

    /** The first row is the header; columns from {@code firstFigure} on are figures. */
    static Section ofTable(
        String heading, List<List<String>> cells, int firstFigure, List<String> notes) {
      List<TableRow> rows = cells.stream().map(row -> TableRow.of(row, firstFigure)).toList();
      return new Section(
          heading, List.of(), new Table(rows.get(0), rows.subList(1, rows.size())), notes);
    }
  }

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
  public record Cell(String text, boolean figure) {}

  public String render() throws IOException {
    Map<String, String> assets =
        Map.of(
            "library", resource(CHART_LIBRARY),
            "script", resource("kiosko/html/page.js"),
            "style", resource("kiosko/html/page.css"));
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
