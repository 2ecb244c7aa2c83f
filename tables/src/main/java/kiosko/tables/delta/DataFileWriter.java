package kiosko.tables.delta;

import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import kiosko.tables.storage.LocalFiles;
import org.apache.hadoop.fs.Path;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.ColumnWriteStore;
import org.apache.parquet.column.ColumnWriter;
import org.apache.parquet.column.ParquetProperties;
import org.apache.parquet.compression.CompressionCodecFactory;
import org.apache.parquet.hadoop.CodecFactory;
import org.apache.parquet.hadoop.ColumnChunkPageWriteStore;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.hadoop.util.HadoopOutputFile;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.StructField;
import org.jspecify.annotations.Nullable;

/** Writes rows to one Parquet file, which is made at the first row and is on disk once finished. */
public final class DataFileWriter implements AutoCloseable {
  private static final long ROW_GROUP_BYTES = 64L << 20;
  private static final int ROWS_BETWEEN_SIZE_CHECKS = 256;

  private final FileLayout layout;
  private final Path path;
  private final MessageType schema;
  private final ParquetProperties properties;
  private final CompressionCodecFactory codecs;
  private final PrimitiveTypeName[] physical;
  private final int[] definition;

  private @Nullable ParquetFileWriter file;
  private @Nullable RowGroup group;
  private long rows;

  DataFileWriter(FileLayout layout, long sequence) {
    this.layout = layout;
    this.path = new Path(layout.table(), DataFile.newName(sequence));
    this.schema = ParquetColumns.schema(layout.columns());
    this.properties = properties(layout);
    this.codecs = new CodecFactory(layout.out().hadoop(), properties.getPageSizeThreshold());
    this.physical =
        schema.getColumns().stream()
            .map(column -> column.getPrimitiveType().getPrimitiveTypeName())
            .toArray(PrimitiveTypeName[]::new);
    this.definition =
        schema.getColumns().stream().mapToInt(ColumnDescriptor::getMaxDefinitionLevel).toArray();
  }

  private static ParquetProperties properties(FileLayout layout) {
    ParquetProperties.Builder builder =
        ParquetProperties.builder()
            .withSizeStatisticsEnabled(false)
            .withMinRowCountForPageSizeCheck(10);
    for (StructField column : layout.columns().fields()) {
      builder.withDictionaryEncoding(
          column.name(), !layout.distinctColumns().contains(column.name()));
      builder.withStatisticsEnabled(column.name(), FileStatistics.isKeptFor(column));
    }
    return builder.build();
  }

  /** Takes the row's first values, one for each of the layout's columns. */
  public void write(UnsafeRow row) throws IOException {
    if (group == null) {
      group = new RowGroup();
    }
    group.write(row);
    if (++rows % ROWS_BETWEEN_SIZE_CHECKS == 0 && group.store.getBufferedSize() > ROW_GROUP_BYTES) {
      flush();
    }
  }

  /** Empty if no row was written. */
  public Optional<DataFile> finish() throws IOException {
    flush();
    if (file == null) {
      return Optional.empty();
    }
    file.end(Map.of());
    LocalFiles.sync(path);
    String statistics = FileStatistics.toJson(layout.columns(), file.getFooter());
    file = null;
    return Optional.of(
        new DataFile(
            path.getName(), layout.out().files().getFileStatus(path).getLen(), rows, statistics));
  }

  private void flush() throws IOException {
    if (group == null) {
      return;
    }
    if (file == null) {
      file =
          new ParquetFileWriter(
              HadoopOutputFile.fromPath(path, layout.out().hadoop()),
              schema,
              ParquetFileWriter.Mode.CREATE,
              ROW_GROUP_BYTES,
              0,
              null,
              properties);
      file.start();
    }
    file.startBlock(group.rows);
    group.store.flush();
    group.pages.flushToFileWriter(file);
    file.endBlock();
    group = null;
  }

  @Override
  public void close() throws IOException {
    codecs.release();
    if (file != null) {
      file.close();
    }
  }

  private final class RowGroup {
    final ColumnChunkPageWriteStore pages =
        new ColumnChunkPageWriteStore(
            codecs.getCompressor(CompressionCodecName.SNAPPY),
            schema,
            properties.getAllocator(),
            properties.getColumnIndexTruncateLength(),
            true);
    final ColumnWriteStore store = properties.newColumnWriteStore(schema, pages);
    final ColumnWriter[] columns =
        schema.getColumns().stream().map(store::getColumnWriter).toArray(ColumnWriter[]::new);
    long rows;

    void write(UnsafeRow row) {
      for (int i = 0; i < columns.length; i++) {
        if (!row.isNullAt(i)) {
          ParquetColumns.write(row, i, physical[i], columns[i], definition[i]);
        } else if (definition[i] > 0) {
          columns[i].writeNull(0, 0);
        } else {
          throw new IllegalArgumentException(schema.getFieldName(i) + " cannot be null");
        }
      }
      store.endRecord();
      rows++;
    }
  }
}
