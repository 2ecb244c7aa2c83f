package kiosko.tables.query;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Iterators;
import java.io.BufferedWriter;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStreamWriter;
import java.io.Reader;
import java.io.Serializable;
import java.io.Writer;
import java.time.ZoneId;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kiosko.schemas.value.ValueType;
import kiosko.spark.query.ReadOnlySql;
import kiosko.spark.row.InternalRows;
import kiosko.spark.row.SparkTypes;
import kiosko.spark.session.SparkSettings;
import kiosko.tables.storage.OutFolder;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.StructField;
import org.jspecify.annotations.Nullable;
import org.xerial.snappy.SnappyInputStream;
import org.xerial.snappy.SnappyOutputStream;

/** A user's query over the tables, and its result. */
public final class SqlQuery {
  /** Writes rows as text. It runs in Spark's tasks. */
  public interface RowFormat extends Serializable {
    void write(Iterator<List<@Nullable Object>> rows, Writer out) throws IOException;
  }

  /** Takes the text of some rows, which may be none, and says whether it wants more. */
  public interface TextSink {
    boolean take(Reader text) throws IOException;
  }

  private final QueryTables tables;
  private final List<StructField> columns;
  private final Dataset<Row> rows;

  /** Checks it, and reads nothing yet. */
  public SqlQuery(OutFolder out, SparkSettings settings, String sql) {
    this.tables = new QueryTables(out, settings);
    // The driver holds a partition of an export for each core.
    tables.spark.conf().set("spark.sql.files.maxPartitionBytes", "16m");
    Dataset<Row> result = sessionFor(sql, tables).query(sql);
    this.columns = List.of(result.schema().fields());
    this.rows = simplified(result);
  }

  public long commitSequence() {
    return tables.commit.sequence();
  }

  public List<StructField> columns() {
    return columns;
  }

  public List<List<@Nullable Object>> firstRows(int count) {
    return tables.explaining(() -> InternalRows.collect(rows.limit(count))).stream()
        .map(row -> Cells.of(row::get, columns.size(), tables.pipeline.timezone()))
        .toList();
  }

  /** Hands over all rows in their order, in one part or more. */
  public void export(RowFormat format, TextSink sink) throws IOException {
    List<ValueType> types =
        Stream.of(rows.schema().fields())
            .map(column -> SparkTypes.valueType(column.dataType()).orElseThrow())
            .toList();
    ZoneId zone = tables.pipeline.timezone();
    JavaRDD<byte[]> parts =
        tables.explaining(
            () ->
                InternalRows.of(rows)
                    .mapPartitions(
                        part -> List.of(compressed(format, part, types, zone)).iterator()));
    boolean isWanted = parts.getNumPartitions() > 0 || sink.take(Reader.nullReader());
    int step = Runtime.getRuntime().availableProcessors();
    for (int first = 0; isWanted && first < parts.getNumPartitions(); first += step) {
      int[] next = IntStream.range(first, parts.getNumPartitions()).limit(step).toArray();
      for (List<byte[]> part : tables.explaining(() -> parts.collectPartitions(next))) {
        try (InputStream bytes = new SnappyInputStream(new ByteArrayInputStream(part.get(0)))) {
          isWanted = isWanted && sink.take(new InputStreamReader(bytes, UTF_8));
        }
      }
    }
  }

  private static byte[] compressed(
      RowFormat format, Iterator<UnsafeRow> rows, List<ValueType> types, ZoneId zone)
      throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (Writer text =
        new BufferedWriter(new OutputStreamWriter(new SnappyOutputStream(bytes), UTF_8))) {
      format.write(
          Iterators.transform(
              rows,
              row ->
                  Cells.of(
                      i -> SparkTypes.external(types.get(i), SparkTypes.get(row, i, types.get(i))),
                      types.size(),
                      zone)),
          text);
    }
    return bytes.toByteArray();
  }

  /** Opening a table checks each of its files, so those that the query cannot name stay closed. */
  private static ReadOnlySql sessionFor(String sql, QueryTables tables) {
    Map<String, Supplier<Dataset<Row>>> all = new LinkedHashMap<>();
    all.put("enriched", tables::enriched);
    all.put("rejected", tables::rejected);
    if (tables.pipeline.hasVersions()) {
      all.put("current", tables::current);
    }
    ReadOnlySql session = new ReadOnlySql(tables.spark, List.copyOf(all.keySet()));
    all.forEach(
        (name, table) -> {
          if (Pattern.compile("(?i)\\b" + name + "\\b").matcher(sql).find()) {
            session.register(name, table.get());
          }
        });
    return session;
  }

  /** By position, since a result may have two columns of one name. */
  private static Dataset<Row> simplified(Dataset<Row> result) {
    StructField[] fields = result.schema().fields();
    String[] names =
        IntStream.range(0, fields.length).mapToObj(i -> "c" + i).toArray(String[]::new);
    return result
        .toDF(names)
        .select(
            IntStream.range(0, fields.length)
                .mapToObj(i -> Cells.simplified(functions.col(names[i]), fields[i].dataType()))
                .toArray(Column[]::new));
  }
}
