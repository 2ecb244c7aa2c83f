package kiosko.tables.parquet;

import static java.util.stream.Collectors.toMap;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import kiosko.spark.column.ColumnSlice;
import org.apache.hadoop.conf.Configuration;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.ParquetProperties;
import org.apache.parquet.compression.CompressionCodecFactory;
import org.apache.parquet.hadoop.CodecFactory;
import org.apache.parquet.hadoop.ColumnChunkPageWriteStore;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.hadoop.metadata.ParquetMetadata;
import org.apache.parquet.io.OutputFile;
import org.apache.parquet.schema.MessageType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** Writes one Parquet file a column at a time, choosing each column's encoding and statistics. */
public final class ColumnFileWriter implements AutoCloseable {
  // Before compression, so that it bounds what a reader holds too.
  private static final long ROW_GROUP_BYTES = 32L << 20;
  private static final ParquetProperties PROPERTIES = ParquetProperties.builder().build();
  // This tells Spark that the calendar is proleptic Gregorian. Without it, Spark 3 refuses dates
  // before 1582 and timestamps before 1900.
  private static final Map<String, String> FOOTER =
      Map.of("org.apache.spark.version", org.apache.spark.package$.MODULE$.SPARK_VERSION_SHORT());

  private final StructType columns;
  private final ColumnHints hints;
  private final MessageType schema;
  private final List<ColumnDescriptor> descriptors;
  private final CompressionCodecFactory codecs;
  private final ParquetFileWriter file;

  private @Nullable RowGroup group;

  public ColumnFileWriter(
      OutputFile target, Configuration hadoop, StructType columns, ColumnHints hints)
      throws IOException {
    this.columns = columns;
    this.hints = hints;
    this.schema = ParquetColumns.schema(columns);
    this.descriptors = schema.getColumns();
    this.codecs = new CodecFactory(hadoop, 1 << 16);
    this.file =
        new ParquetFileWriter(
            target, schema, ParquetFileWriter.Mode.CREATE, ROW_GROUP_BYTES, 0, null, PROPERTIES);
    file.start();
  }

  /** Takes the first {@code rows} of a slice for each column. */
  public void write(List<ColumnSlice> slices, int rows) throws IOException {
    if (group == null) {
      group = new RowGroup();
    }
    long bytes = 0;
    for (int i = 0; i < group.encoders.length; i++) {
      group.encoders[i].add(slices.get(i), rows);
      bytes += group.encoders[i].uncompressedBytes();
    }
    group.filters.forEach((ordinal, filter) -> filter.add(slices.get(ordinal), rows));
    group.rows += rows;
    if (bytes > ROW_GROUP_BYTES) {
      flush();
    }
  }

  public ParquetMetadata finish() throws IOException {
    flush();
    file.end(FOOTER);
    return file.getFooter();
  }

  @Override
  public void close() throws IOException {
    codecs.release();
    file.close();
  }

  private void flush() throws IOException {
    if (group == null) {
      return;
    }
    for (ColumnEncoder encoder : group.encoders) {
      encoder.finish();
    }
    RowGroup full = group;
    full.filters.forEach(
        (ordinal, filter) ->
            filter.writeTo(full.pages.getBloomFilterWriter(descriptors.get(ordinal))));
    file.startBlock(group.rows);
    group.pages.flushToFileWriter(file);
    file.endBlock();
    group = null;
  }

  private final class RowGroup {
    final ColumnChunkPageWriteStore pages =
        new ColumnChunkPageWriteStore(
            codecs.getCompressor(CompressionCodecName.SNAPPY),
            schema,
            PROPERTIES.getAllocator(),
            PROPERTIES.getColumnIndexTruncateLength(),
            true);
    final ColumnEncoder[] encoders =
        IntStream.range(0, columns.size()).mapToObj(this::encoder).toArray(ColumnEncoder[]::new);
    final Map<Integer, BloomFilterBuilder> filters =
        hints.bloomFiltered().stream()
            .collect(toMap(columns::fieldIndex, name -> new BloomFilterBuilder()));
    long rows;

    private ColumnEncoder encoder(int ordinal) {
      StructField column = columns.fields()[ordinal];
      return new ColumnEncoder(
          schema.getType(ordinal).asPrimitiveType(),
          hints.distinct().contains(column.name()),
          hints.keepsBounds(column),
          pages.getPageWriter(descriptors.get(ordinal)));
    }
  }
}
