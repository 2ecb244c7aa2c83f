package kiosko.inputs.columnar;

import static java.util.Objects.requireNonNull;
import static kiosko.schemas.avro.AvroTime.LOCAL_TIMESTAMP_MICROS;
import static kiosko.schemas.avro.AvroTime.TIMESTAMP_MICROS;

import com.google.common.base.Suppliers;
import io.delta.kernel.Scan;
import io.delta.kernel.Snapshot;
import io.delta.kernel.TableManager;
import io.delta.kernel.data.Row;
import io.delta.kernel.defaults.engine.DefaultEngine;
import io.delta.kernel.engine.Engine;
import io.delta.kernel.types.ArrayType;
import io.delta.kernel.types.DataType;
import io.delta.kernel.types.DecimalType;
import io.delta.kernel.types.MapType;
import io.delta.kernel.types.StringType;
import io.delta.kernel.types.StructField;
import io.delta.kernel.types.StructType;
import io.delta.kernel.utils.FileStatus;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import kiosko.core.failure.RefusedException;
import kiosko.core.text.Names;
import kiosko.inputs.hadoop.HadoopConfigurations;
import kiosko.inputs.hadoop.LocalFiles;
import kiosko.schemas.value.ValueType;
import kiosko.schemas.value.ValueType.Kind;
import org.jspecify.annotations.Nullable;

/** Reads an external Delta table, with its partitions, deletion vectors and column mapping. */
public final class DeltaRows implements ExternalTable {
  /** Takes the value, which is not null, at an ordinal of a row. */
  private interface Getter {
    @Nullable Object get(Row row, int ordinal);
  }

  /** A column, or a member somewhere inside it. */
  private record Leaf(StructField column, Getter getter) {}

  private record Decoder(ValueType type, Getter getter) {}

  private final Path table;
  private final Engine engine;
  private final Snapshot snapshot;
  private final List<ExternalColumn> schema = new ArrayList<>();
  private final Map<String, Leaf> leaves = new HashMap<>();
  private final Supplier<Set<StoredTimes>> calendars = Suppliers.memoize(this::readCalendars);

  public DeltaRows(Path table) {
    this.table = table.toAbsolutePath().normalize();
    this.engine = DefaultEngine.create(HadoopConfigurations.of(LocalFiles.SETTINGS));
    this.snapshot = TableManager.loadSnapshot("file:" + this.table).build(engine);
    for (StructField column : snapshot.getSchema().fields()) {
      add(column, List.of(column.getName()), column.getDataType(), UnaryOperator.identity());
    }
  }

  /** {@code fromColumn} turns a getter of this member into one that starts at its column. */
  private void add(
      StructField column, List<String> path, DataType type, UnaryOperator<Getter> fromColumn) {
    if (type instanceof StructType struct) {
      schema.add(ExternalColumn.struct(path));
      for (StructField member : struct.fields()) {
        int position = struct.indexOf(member.getName());
        add(
            column,
            Names.append(path, member.getName()),
            member.getDataType(),
            inner -> fromColumn.apply((row, at) -> value(row.getStruct(at), position, inner)));
      }
      return;
    }
    Decoder decoder = decoder(type, snapshot.getPartitionColumnNames().contains(column.getName()));
    if (decoder == null) {
      schema.add(ExternalColumn.unreadable(path, noun(type)));
    } else {
      schema.add(ExternalColumn.of(path, decoder.type()));
      leaves.put(String.join(".", path), new Leaf(column, fromColumn.apply(decoder.getter())));
    }
  }

  /** Null for a type that no field can hold. */
  private @Nullable Decoder decoder(DataType type, boolean partition) {
    if (type instanceof DecimalType decimal) {
      return new Decoder(
          ValueType.decimal(decimal.getPrecision(), decimal.getScale()), Row::getDecimal);
    }
    if (type instanceof StringType) {
      return of(Kind.STRING, Row::getString);
    }
    return switch (type.toString()) {
      case "boolean" -> of(Kind.BOOLEAN, Row::getBoolean);
      case "byte" -> of(Kind.INT, (row, at) -> (int) row.getByte(at));
      case "short" -> of(Kind.INT, (row, at) -> (int) row.getShort(at));
      case "integer" -> of(Kind.INT, Row::getInt);
      case "long" -> of(Kind.LONG, Row::getLong);
      case "float" -> of(Kind.DOUBLE, Row::getFloat);
      case "double" -> of(Kind.DOUBLE, Row::getDouble);
      case "date" -> of(Kind.DATE, (row, at) -> date(row.getInt(at), partition));
      case "timestamp" -> of(Kind.TIMESTAMP, (row, at) -> instant(row.getLong(at), partition));
      case "timestamp_ntz" ->
          of(
              Kind.TIMESTAMP,
              (row, at) ->
                  StoredTimes.GREGORIAN.timestamp(row.getLong(at), LOCAL_TIMESTAMP_MICROS));
      default -> null;
    };
  }

  private static Decoder of(Kind kind, Getter getter) {
    return new Decoder(ValueType.of(kind), getter);
  }

  private static String noun(DataType type) {
    if (type instanceof ArrayType) {
      return "a list";
    }
    return type instanceof MapType ? "a map" : "of the type " + type;
  }

  private Object date(int days, boolean partition) {
    return inCalendarOfFiles(days, partition, times -> times.date(days));
  }

  private Object instant(long micros, boolean partition) {
    long day = micros / StoredTimes.MICROS_PER_DAY;
    return inCalendarOfFiles(day, partition, times -> times.timestamp(micros, TIMESTAMP_MICROS));
  }

  /**
   * Kernel ignores a file's calendar, and does not say which file a row is from. So a value that is
   * old enough to depend on it must be the same in the calendars of all the files.
   */
  private Object inCalendarOfFiles(
      long day, boolean partition, Function<StoredTimes, Object> read) {
    if (partition || day >= StoredTimes.FIRST_AGREED_DAY) {
      return read.apply(StoredTimes.GREGORIAN);
    }
    List<Object> readings = calendars.get().stream().map(read).distinct().toList();
    if (readings.size() > 1) {
      throw new RefusedException(
          "Cannot read %s: its files use different calendars, so one of its times may be %s or %s. Rewrite it with Spark's datetimeRebaseModeInWrite and int96RebaseModeInWrite set to CORRECTED.",
          table, readings.get(0), readings.get(1));
    }
    return readings.get(0);
  }

  private Set<StoredTimes> readCalendars() {
    Set<StoredTimes> found = new HashSet<>();
    for (FileStatus data : KernelScan.liveFiles(engine, snapshot)) {
      try (ParquetFile file =
          new ParquetFile(LocalFiles.toLocal(new org.apache.hadoop.fs.Path(data.getPath())))) {
        found.addAll(file.calendars());
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    return found;
  }

  long liveBytes() {
    return KernelScan.liveFiles(engine, snapshot).stream().mapToLong(FileStatus::getSize).sum();
  }

  public long version() {
    return snapshot.getVersion();
  }

  @Override
  public List<ExternalColumn> schema() {
    return schema;
  }

  @Override
  public Stream<@Nullable Object[]> rows(List<String> names) {
    List<Leaf> wanted = names.stream().map(name -> requireNonNull(leaves.get(name))).toList();
    List<StructField> columns = wanted.stream().map(Leaf::column).distinct().toList();
    int[] ordinals = wanted.stream().map(Leaf::column).mapToInt(columns::indexOf).toArray();
    Scan scan = snapshot.getScanBuilder().withReadSchema(new StructType(columns)).build();
    return KernelScan.rows(engine, scan)
        .map(
            row -> {
              @Nullable Object[] values = new Object[ordinals.length];
              for (int i = 0; i < values.length; i++) {
                values[i] = value(row, ordinals[i], wanted.get(i).getter());
              }
              return values;
            });
  }

  private static @Nullable Object value(Row row, int ordinal, Getter getter) {
    return row.isNullAt(ordinal) ? null : getter.get(row, ordinal);
  }
}
