package kiosko.cli.output;

import static kiosko.core.text.Text.format;
import static kiosko.core.text.Text.oneLine;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.Writer;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import kiosko.core.failure.RefusedException;
import kiosko.tables.query.SqlQuery;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StructField;
import org.jspecify.annotations.Nullable;

/** A query's result: its first rows as a table, or all of them as CSV or JSON. */
public record SqlOutput(SqlQuery query) {
  private static final int MAX_CELL_WIDTH = 200;

  public List<String> table(List<List<@Nullable Object>> rows) {
    TextTable table =
        new TextTable(column -> query.columns().get(column).dataType() instanceof NumericType)
            .add(names());
    for (List<@Nullable Object> row : rows) {
      table.add(row.stream().map(value -> Figures.cell(value, MAX_CELL_WIDTH)).toList());
    }
    return table.lines("");
  }

  public void writeCsv(PrintWriter out) throws IOException {
    StringWriter header = new StringWriter();
    writeAsCsv(List.of(names()).iterator(), header);
    export(out, header.toString(), SqlOutput::writeAsCsv, "");
  }

  /** One object, which is written as its rows come. */
  public void writeJson(PrintWriter out) throws IOException {
    List<String> names = names();
    Multiset<String> counts = HashMultiset.create(names);
    for (String name : names) {
      if (counts.count(name) > 1) {
        throw new RefusedException(
            "Two columns are named %s, which JSON cannot hold. Rename one with AS.", name);
      }
    }
    ArrayNode columns = Json.object().arrayNode();
    query
        .columns()
        .forEach(
            column ->
                columns
                    .addObject()
                    .put("name", column.name())
                    .put("type", column.dataType().simpleString()));
    String opening =
        format(
            "{\"commit_sequence\":%d,\"columns\":%s,\"rows\":[",
            query.commitSequence(), Json.print(columns));
    export(out, oneLine(opening), (rows, text) -> writeAsJson(names, rows, text), ",");
    out.println("]}");
  }

  private List<String> names() {
    return query.columns().stream().map(StructField::name).toList();
  }

  /**
   * Prints nothing if the query fails at once. It stops when the reader has gone, as {@code head}
   * does. The format starts each row with the separator, which the first row loses here.
   */
  private void export(PrintWriter out, String opening, SqlQuery.RowFormat format, String separator)
      throws IOException {
    AtomicBoolean isOpen = new AtomicBoolean();
    AtomicLong toSkip = new AtomicLong(separator.length());
    query.export(
        format,
        text -> {
          out.print(isOpen.getAndSet(true) ? "" : opening);
          toSkip.addAndGet(-text.skip(toSkip.get()));
          text.transferTo(out);
          return !out.checkError();
        });
  }

  private static void writeAsCsv(
      Iterator<? extends List<? extends @Nullable Object>> rows, Writer out) throws IOException {
    CsvOutput csv = new CsvOutput(out);
    rows.forEachRemaining(csv::write);
    csv.flush();
  }

  private static void writeAsJson(
      List<String> names, Iterator<List<@Nullable Object>> rows, Writer out) throws IOException {
    while (rows.hasNext()) {
      out.append(',').write(oneLine(Json.print(Json.row(names, rows.next()))));
    }
  }
}
