package kiosko.inputs.dimension;

import static kiosko.core.text.Text.format;

import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import kiosko.core.failure.RefusedException;
import kiosko.inputs.file.ColumnNames;
import kiosko.inputs.file.InputFiles;
import kiosko.inputs.file.RowFile;
import kiosko.inputs.file.RowFile.Line;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;
import kiosko.schemas.value.ValueType.Kind;
import org.jspecify.annotations.Nullable;

/** The result of a dimension's query. It can be read once. */
final class QueryRows implements RowFile {
  /** The driver has failed, or the time is up. */
  static final class Failure extends RuntimeException {
    Failure(@Nullable SQLException cause) {
      super(cause);
    }
  }

  private interface Getter {
    @Nullable Object get(ResultSet row, int place) throws SQLException;
  }

  private record Column(String label, ValueType type, Getter getter) {}

  /** What PostgreSQL's driver gives for its infinite times. */
  private static final Map<Object, String> INFINITE =
      Map.of(
          LocalDate.MAX,
          INFINITY,
          LocalDateTime.MAX,
          INFINITY,
          OffsetDateTime.MAX,
          INFINITY,
          LocalDate.MIN,
          MINUS_INFINITY,
          LocalDateTime.MIN,
          MINUS_INFINITY,
          OffsetDateTime.MIN,
          MINUS_INFINITY);

  private final String name;
  private final ResultSet rows;
  private final BooleanSupplier isOverdue;
  private final List<Column> columns = new ArrayList<>();
  private long number;

  QueryRows(String name, ResultSet rows, BooleanSupplier isOverdue) throws SQLException {
    this.name = name;
    this.rows = rows;
    this.isOverdue = isOverdue;
    for (int place = 1; place <= rows.getMetaData().getColumnCount(); place++) {
      columns.add(columnAt(rows.getMetaData(), place));
    }
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public String rowNoun() {
    return "row";
  }

  @Override
  public List<Field> columns() {
    return columns.stream().map(column -> Field.optional(column.label, column.type)).toList();
  }

  @Override
  public Stream<Line> read(List<Field> fields) {
    List<String> labels = columns.stream().map(Column::label).toList();
    int[] selected =
        fields.stream()
            .mapToInt(
                field ->
                    ColumnNames.find(
                        field,
                        labels,
                        problem ->
                            new RefusedException(
                                "Cannot load %s: its query gives %s", name, problem)))
            .toArray();
    return InputFiles.streamUntilNull(() -> next(selected));
  }

  private @Nullable Line next(int[] selected) {
    try {
      if (isOverdue.getAsBoolean()) {
        throw new Failure(null);
      }
      if (!rows.next()) {
        return null;
      }
      @Nullable Object[] values = new Object[selected.length];
      for (int i = 0; i < values.length; i++) {
        values[i] = columns.get(selected[i]).getter.get(rows, selected[i] + 1);
      }
      return new Line(++number, values);
    } catch (SQLException e) {
      throw new Failure(e);
    }
  }

  /** A type that no field has, such as a UUID or an array, is read as the database prints it. */
  private static Column columnAt(ResultSetMetaData table, int place) throws SQLException {
    String label = table.getColumnLabel(place);
    String typeName = table.getColumnTypeName(place);
    Column text = new Column(label, ValueType.STRING, ResultSet::getString);
    return switch (table.getColumnType(place)) {
      case Types.TINYINT, Types.SMALLINT, Types.INTEGER ->
          new Column(
              label,
              ValueType.of(table.isSigned(place) ? Kind.INT : Kind.LONG),
              ResultSet::getBigDecimal);
      case Types.BIGINT -> new Column(label, ValueType.of(Kind.LONG), ResultSet::getBigDecimal);
      case Types.NUMERIC, Types.DECIMAL ->
          new Column(
              label,
              ValueType.parse(
                      format("decimal(%d,%d)", table.getPrecision(place), table.getScale(place)))
                  .orElse(ValueType.of(Kind.DECIMAL)),
              ResultSet::getBigDecimal);
      // PostgreSQL prints its money in the server's locale.
      case Types.REAL, Types.FLOAT, Types.DOUBLE ->
          typeName.equals("money")
              ? text
              : new Column(label, ValueType.of(Kind.DOUBLE), ResultSet::getObject);
      case Types.BOOLEAN, Types.BIT ->
          table.getPrecision(place) > 1
              ? text
              : new Column(label, ValueType.of(Kind.BOOLEAN), ResultSet::getObject);
      case Types.DATE -> new Column(label, ValueType.of(Kind.DATE), time(LocalDate.class));
      // PostgreSQL's driver gives both kinds this code.
      case Types.TIMESTAMP ->
          new Column(
              label,
              ValueType.of(Kind.TIMESTAMP),
              time(typeName.equals("timestamptz") ? OffsetDateTime.class : LocalDateTime.class));
      case Types.TIMESTAMP_WITH_TIMEZONE ->
          new Column(label, ValueType.of(Kind.TIMESTAMP), time(OffsetDateTime.class));
      default -> text;
    };
  }

  private static Getter time(Class<?> kind) {
    return (row, place) -> {
      Object time = row.getObject(place, kind);
      return time != null && INFINITE.containsKey(time) ? INFINITE.get(time) : time;
    };
  }
}
