package kiosko.simulator.output;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import java.sql.Connection;
import java.sql.Date;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Timestamp;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Consumer;
import kiosko.core.failure.Causes;
import kiosko.core.failure.RefusedException;
import kiosko.core.failure.RunFailedException;
import kiosko.core.failure.Setting;
import kiosko.core.text.Names;
import kiosko.schemas.value.Field;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A table in a database. It need not exist yet. No message shows the URL's password. */
final class JdbcOutput implements JobOutput {
  private static final Logger LOG = LoggerFactory.getLogger(JdbcOutput.class);

  /** SQLSTATE's class for a name that does not exist, among other mistakes in a query. */
  private static final String BAD_NAME = "42";

  /** The states in that class that say nothing of the table: no privilege, and a syntax error. */
  private static final Set<String> OTHER_MISTAKES = Set.of("42501", "42601");

  private static final int FETCH_SIZE = 10_000;
  private static final int COUNT_TIMEOUT_SECONDS = 300;
  private static final int LOCK_TIMEOUT_SECONDS = 2;

  private final OutputSpec spec;
  private final String table;
  private final Connection counter;
  private final Connection snapshot;

  JdbcOutput(OutputSpec spec) {
    this.spec = spec;
    this.table = requireNonNull(spec.table());
    List<Connection> opened = new ArrayList<>();
    try {
      this.counter = DriverManager.getConnection(spec.target());
      opened.add(counter);
      this.snapshot = DriverManager.getConnection(spec.target());
      opened.add(snapshot);
      boolean repeatable =
          snapshot
              .getMetaData()
              .supportsTransactionIsolationLevel(Connection.TRANSACTION_REPEATABLE_READ);
      snapshot.setTransactionIsolation(
          repeatable
              ? Connection.TRANSACTION_REPEATABLE_READ
              : Connection.TRANSACTION_SERIALIZABLE);
      snapshot.setAutoCommit(false);
    } catch (SQLException e) {
      opened.forEach(this::close);
      // Without the cause, whose message may hold the password.
      throw new RefusedException(
          "Cannot connect to %s: %s. Check %s. A driver other than PostgreSQL's goes in KIOSKO_PLUGINS.",
          spec.hidePasswords(spec.target()), reason(e), Setting.JOB_OUTPUT);
    }
  }

  @Override
  public long rowsSeen() {
    return count(counter).orElse(0);
  }

  @Override
  public Optional<Runnable> holdWrites() {
    try (Statement lock = snapshot.createStatement()) {
      lock.setQueryTimeout(LOCK_TIMEOUT_SECONDS);
      lock.execute("LOCK TABLE " + table + " IN SHARE MODE");
      return Optional.of(this::endTransaction);
    } catch (SQLException e) {
      LOG.info("The table was not locked: {}", reason(e));
      endTransaction();
      return Optional.empty();
    }
  }

  @Override
  public Pinned pin() {
    // A transaction's first query fixes what the later ones see.
    Rows rows = new SnapshotRows();
    if (count(snapshot).isEmpty()) {
      rows.release();
      rows = Rows.NONE;
    }
    return new Pinned(rows, false, List.of());
  }

  @Override
  public void close() {
    close(counter);
    close(snapshot);
  }

  private void close(Connection connection) {
    try (connection) {
      if (!connection.getAutoCommit()) {
        connection.rollback();
      }
    } catch (SQLException e) {
      LOG.warn("The database was not closed cleanly: {}", reason(e));
    }
  }

  /** Empty if there is no such table. */
  private OptionalLong count(Connection connection) {
    try (Statement query = connection.createStatement()) {
      query.setQueryTimeout(COUNT_TIMEOUT_SECONDS);
      ResultSet result = query.executeQuery("SELECT COUNT(*) FROM " + table);
      result.next();
      return OptionalLong.of(result.getLong(1));
    } catch (SQLException e) {
      String state = String.valueOf(e.getSQLState());
      if (state.startsWith(BAD_NAME) && !OTHER_MISTAKES.contains(state)) {
        return OptionalLong.empty();
      }
      throw failure(e);
    }
  }

  private void endTransaction() {
    try {
      snapshot.rollback();
    } catch (SQLException e) {
      throw failure(e);
    }
  }

  private RunFailedException failure(SQLException e) {
    return new RunFailedException("Cannot read %s: %s.", spec, reason(e));
  }

  private String reason(SQLException e) {
    return spec.hidePasswords(Causes.reason(e));
  }

  private final class SnapshotRows implements Rows {
    /** An open snapshot would keep the job from altering its table. */
    @Override
    public void release() {
      endTransaction();
    }

    @Override
    public Set<String> fieldNames() {
      try (Statement query = snapshot.createStatement();
          ResultSet none = query.executeQuery("SELECT * FROM " + table + " WHERE 1 = 0")) {
        return columnsOf(none).stream().map(Names::normalize).collect(toSet());
      } catch (SQLException e) {
        throw failure(e);
      }
    }

    @Override
    public List<BlindSpot> read(List<Field> fields, Consumer<Row> sink) {
      try (Statement query = snapshot.createStatement()) {
        query.setFetchSize(FETCH_SIZE);
        try (ResultSet rows = query.executeQuery("SELECT * FROM " + table)) {
          List<String> columns = columnsOf(rows);
          int[] places =
              fields.stream()
                  .mapToInt(field -> 1 + columns.indexOf(OutputFields.find(field, columns)))
                  .toArray();
          while (rows.next()) {
            @Nullable Object[] row = new Object[places.length];
            for (int i = 0; i < row.length; i++) {
              row[i] = valueAt(rows, places[i]);
            }
            sink.accept(Row.of(row));
          }
        }
        return List.of();
      } catch (SQLException e) {
        throw failure(e);
      }
    }
  }

  private static List<String> columnsOf(ResultSet rows) throws SQLException {
    List<String> names = new ArrayList<>();
    for (int place = 1; place <= rows.getMetaData().getColumnCount(); place++) {
      names.add(rows.getMetaData().getColumnLabel(place));
    }
    return names;
  }

  private static @Nullable Object valueAt(ResultSet rows, int place) throws SQLException {
    Object value = rows.getObject(place);
    if (value instanceof Timestamp time) {
      // PostgreSQL's driver gives both kinds as a Timestamp, which cannot hold a local time that
      // this JVM's zone skips.
      return rows.getMetaData().getColumnTypeName(place).equals("timestamptz")
          ? time.toInstant()
          : rows.getObject(place, LocalDateTime.class);
    }
    return value instanceof Date day ? day.toLocalDate() : value;
  }
}
