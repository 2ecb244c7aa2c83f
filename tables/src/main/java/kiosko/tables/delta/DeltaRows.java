package kiosko.tables.delta;

import io.delta.kernel.Scan;
import io.delta.kernel.Snapshot;
import io.delta.kernel.TableManager;
import io.delta.kernel.defaults.engine.DefaultEngine;
import io.delta.kernel.engine.Engine;
import io.delta.kernel.utils.CloseableIterator;
import java.io.IOException;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.List;
import java.util.function.Predicate;
import kiosko.schemas.wire.AvroTime;
import kiosko.tables.storage.OutFolder;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * Reads someone else's Delta table row by row, with its partitions, deletion vectors and renames.
 */
public final class DeltaRows implements ForeignRows {
  private final Engine engine;
  private final Snapshot snapshot;
  private final StructType columns;

  public DeltaRows(Path table) {
    this.engine = DefaultEngine.create(OutFolder.local(table).hadoop());
    this.snapshot =
        TableManager.loadSnapshot("file:" + table.toAbsolutePath().normalize()).build(engine);
    this.columns = (StructType) DataType.fromJson(snapshot.getSchema().toJson());
  }

  public long liveBytes() {
    return KernelActions.liveFiles(engine, snapshot).stream().mapToLong(DataFile::bytes).sum();
  }

  public long version() {
    return snapshot.getVersion();
  }

  @Override
  public StructType columns() {
    return columns;
  }

  @Override
  public void readWhile(List<String> names, Predicate<@Nullable Object[]> more) throws IOException {
    List<String> distinct = names.stream().distinct().toList();
    Scan scan =
        snapshot
            .getScanBuilder()
            .withReadSchema(
                new io.delta.kernel.types.StructType(
                    distinct.stream().map(snapshot.getSchema()::get).toList()))
            .build();
    int[] ordinals = names.stream().mapToInt(distinct::indexOf).toArray();
    DataType[] types =
        names.stream().map(name -> columns.apply(name).dataType()).toArray(DataType[]::new);
    try (CloseableIterator<io.delta.kernel.data.Row> rows = KernelActions.rows(engine, scan)) {
      while (rows.hasNext()) {
        io.delta.kernel.data.Row row = rows.next();
        @Nullable Object[] values = new Object[ordinals.length];
        for (int i = 0; i < values.length; i++) {
          values[i] = row.isNullAt(ordinals[i]) ? null : value(row, ordinals[i], types[i]);
        }
        if (!more.test(values)) {
          return;
        }
      }
    }
  }

  private static Object value(io.delta.kernel.data.Row row, int ordinal, DataType type) {
    if (type instanceof DecimalType) {
      return row.getDecimal(ordinal);
    }
    return switch (type.typeName()) {
      case "boolean" -> row.getBoolean(ordinal);
      case "byte" -> (int) row.getByte(ordinal);
      case "short" -> (int) row.getShort(ordinal);
      case "integer" -> row.getInt(ordinal);
      case "long" -> row.getLong(ordinal);
      case "float" -> row.getFloat(ordinal);
      case "double" -> row.getDouble(ordinal);
      case "date" -> LocalDate.ofEpochDay(row.getInt(ordinal));
      case "timestamp" -> AvroTime.TIMESTAMP_MICROS.read(row.getLong(ordinal));
      case "timestamp_ntz" -> AvroTime.LOCAL_TIMESTAMP_MICROS.read(row.getLong(ordinal));
      default -> row.getString(ordinal);
    };
  }
}
