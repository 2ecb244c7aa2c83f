package kiosko.inputs.columnar;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.time.DateTimeException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import kiosko.core.failure.Causes;
import kiosko.core.failure.RefusedException;
import kiosko.core.text.Names;
import kiosko.schemas.value.BadValueException;
import org.apache.hadoop.conf.Configuration;
import org.apache.parquet.HadoopReadOptions;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.ColumnReader;
import org.apache.parquet.column.impl.ColumnReaderImpl;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.io.LocalInputFile;
import org.apache.parquet.io.api.PrimitiveConverter;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.Type;
import org.jspecify.annotations.Nullable;

/** An open Parquet file of an external table. Only the columns that are selected are decoded. */
final class ParquetFile implements Closeable {
  private static final Configuration HADOOP = new Configuration(false);
  private static final PrimitiveConverter UNUSED = new PrimitiveConverter() {};
  private static final Set<CompressionCodecName> MISSING_CODECS =
      Set.of(CompressionCodecName.BROTLI, CompressionCodecName.LZO);

  private record Leaf(String name, ColumnDescriptor descriptor, ValueDecoder decoder) {}

  private final Path path;
  private final ParquetFileReader reader;
  private final Map<String, Leaf> leaves = new HashMap<>();
  private final List<ExternalColumn> columns = new ArrayList<>();

  private List<Leaf> selected = List.of();
  private List<ColumnReader> readers = List.of();
  private long leftInGroup;
  private long row;

  ParquetFile(Path path) throws IOException {
    this.path = path;
    try {
      this.reader =
          ParquetFileReader.open(
              new LocalInputFile(path),
              HadoopReadOptions.builder(HADOOP).usePageChecksumVerification(true).build());
    } catch (RuntimeException e) {
      String reason = Causes.reason(e);
      throw new RefusedException(
          e,
          "%s is not a Parquet file that can be read%s. Write it again, or remove it.",
          path,
          reason.contains("is not a Parquet file") ? ", or is not complete" : ": " + reason);
    }
    schema().getFields().forEach(column -> add(column, List.of(column.getName())));
  }

  private void add(Type column, List<String> steps) {
    LogicalTypeAnnotation logical = column.getLogicalTypeAnnotation();
    ValueDecoder decoder =
        column.isPrimitive() ? ValueDecoder.of(column.asPrimitiveType(), footer()) : null;
    if (column.isRepetition(Type.Repetition.REPEATED)) {
      columns.add(ExternalColumn.unreadable(steps, "a list"));
    } else if (!column.isPrimitive() && logical == null) {
      columns.add(ExternalColumn.struct(steps));
      for (Type member : column.asGroupType().getFields()) {
        add(member, Names.append(steps, member.getName()));
      }
    } else if (decoder == null) {
      columns.add(ExternalColumn.unreadable(steps, noun(logical)));
    } else {
      String name = String.join(".", steps);
      ColumnDescriptor descriptor = schema().getColumnDescription(steps.toArray(String[]::new));
      columns.add(ExternalColumn.of(steps, decoder.type()));
      leaves.put(name, new Leaf(name, descriptor, decoder));
    }
  }

  private MessageType schema() {
    return reader.getFileMetaData().getSchema();
  }

  private static String noun(@Nullable LogicalTypeAnnotation logical) {
    if (logical == null) {
      return "a row of bytes";
    }
    String kind = logical.toString().replaceAll("[(_].*", "").toLowerCase(Locale.ROOT);
    return (kind.equals("interval") ? "an " : "a ") + kind;
  }

  List<ExternalColumn> columns() {
    return columns;
  }

  /** Whether the writer could not tell the column's type, having only nulls for it. */
  boolean isAlwaysNull(String column) {
    Leaf leaf = leaves.get(column);
    return leaf != null
        && leaf.descriptor().getPrimitiveType().getLogicalTypeAnnotation()
            instanceof LogicalTypeAnnotation.UnknownLogicalTypeAnnotation;
  }

  long rows() {
    return reader.getRecordCount();
  }

  /** The calendars that the file's dates and timestamps are in: one, or two if INT96 differs. */
  List<StoredTimes> calendars() {
    return leaves.values().stream()
        .filter(leaf -> leaf.decoder().type() != null && leaf.decoder().type().isTime())
        .map(leaf -> StoredTimes.of(footer(), leaf.descriptor().getPrimitiveType()))
        .distinct()
        .toList();
  }

  private Map<String, String> footer() {
    return reader.getFileMetaData().getKeyValueMetaData();
  }

  String writer() {
    return Objects.toString(reader.getFileMetaData().getCreatedBy(), "");
  }

  /** Chooses the columns that {@link #next} gives. Each must be readable, and named once. */
  void select(List<String> names) {
    selected = names.stream().map(this::leaf).toList();
    reader.setRequestedSchema(selected.stream().map(Leaf::descriptor).toList());
    for (BlockMetaData group : reader.getRowGroups()) {
      for (ColumnChunkMetaData chunk : group.getColumns()) {
        if (MISSING_CODECS.contains(chunk.getCodec())
            && names.contains(chunk.getPath().toDotString())) {
          throw new RefusedException(
              "Cannot read %s: it is compressed with %s. Write it with Snappy, Zstandard, gzip or LZ4.",
              path, chunk.getCodec());
        }
      }
    }
  }

  private Leaf leaf(String name) {
    Leaf leaf = leaves.get(name);
    if (leaf == null) {
      throw new RefusedException("%s changed while it was being read. Try again.", path);
    }
    return leaf;
  }

  /** The selected values of the next row; null after the last. */
  @Nullable Object @Nullable [] next() throws IOException {
    if (row == rows()) {
      return null;
    }
    if (leftInGroup == 0) {
      PageReadStore group = reader.readNextRowGroup();
      leftInGroup = group.getRowCount();
      readers = selected.stream().map(leaf -> open(leaf.descriptor(), group)).toList();
    }
    leftInGroup--;
    row++;
    @Nullable Object[] values = new Object[selected.size()];
    for (int i = 0; i < values.length; i++) {
      values[i] = take(selected.get(i), readers.get(i));
    }
    return values;
  }

  private static ColumnReader open(ColumnDescriptor column, PageReadStore group) {
    return new ColumnReaderImpl(column, group.getPageReader(column), UNUSED, null);
  }

  private @Nullable Object take(Leaf leaf, ColumnReader column) {
    try {
      Object value =
          column.getCurrentDefinitionLevel() == leaf.descriptor().getMaxDefinitionLevel()
              ? leaf.decoder().read().apply(column)
              : null;
      column.consume();
      return value;
    } catch (BadValueException | ArithmeticException | DateTimeException e) {
      throw new RefusedException(
          e,
          "Cannot read %s in row %d of %s: %s. Correct it, or leave the column out.",
          leaf.name(),
          row,
          path,
          Causes.reason(e));
    }
  }

  @Override
  public void close() throws IOException {
    reader.close();
  }
}
