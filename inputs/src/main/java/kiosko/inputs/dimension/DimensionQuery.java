package kiosko.inputs.dimension;

import com.google.common.base.Stopwatch;
import java.net.UnknownHostException;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Optional;
import java.util.Properties;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.logging.Level;
import java.util.logging.Logger;
import kiosko.core.failure.Causes;
import kiosko.core.failure.RefusedException;
import kiosko.core.failure.RunFailedException;
import kiosko.core.text.Text;
import kiosko.core.time.Time;
import kiosko.inputs.file.RowFile;
import kiosko.schemas.pipeline.DatabaseQuery;

/**
 * A dimension in a database. Each read connects, and streams the query's rows in one read-only
 * transaction.
 */
record DimensionQuery(String name, DatabaseQuery written, Time time) implements DimensionSource {
  private static final int FETCH_SIZE = 5000;
  private static final int LOGIN_TIMEOUT_SECONDS = 10;

  /**
   * Turned off, since the driver logs a URL that it cannot parse, with its password. The field
   * keeps the logger from being collected.
   */
  private static final Logger POSTGRESQL_LOG = Logger.getLogger("org.postgresql");

  static {
    POSTGRESQL_LOG.setLevel(Level.OFF);
    DriverManager.setLoginTimeout(LOGIN_TIMEOUT_SECONDS);
  }

  /** Only running the query shows whether its rows have changed. */
  @Override
  public boolean hasChanged() {
    return true;
  }

  @Override
  @SuppressWarnings("UnusedException") // A driver's message may hold the password.
  public Dimension read(Function<RowFile, Dimension> reader) {
    DatabaseQuery query = written.resolve();
    Stopwatch running = time.stopwatch();
    BooleanSupplier isOverdue = () -> running.elapsed().compareTo(query.timeout()) >= 0;
    try (Connection connection = connect(query);
        Statement statement = connection.createStatement()) {
      statement.setFetchSize(FETCH_SIZE);
      statement.setQueryTimeout((int) query.timeout().toSeconds());
      try {
        return reader.apply(new QueryRows(name, statement.executeQuery(query.sql()), isOverdue));
      } finally {
        rollBack(connection);
      }
    } catch (SQLException | QueryRows.Failure e) {
      throw isOverdue.getAsBoolean()
          ? new RunFailedException(
              "Cannot load %s: its query took longer than %d s. Raise timeout under jdbc.",
              name, query.timeout().toSeconds())
          : new RunFailedException(
              "Cannot load %s from its database: %s.%s",
              name, reason(e, query), adviceOnPassword());
    }
  }

  private Connection connect(DatabaseQuery query) throws SQLException {
    if (query.url().matches("jdbc:postgresql://[^/?]*@.*")) {
      throw new RefusedException(
          "Cannot load %s: PostgreSQL's JDBC url takes no USER:PASSWORD@. Put them under user and password.",
          name);
    }
    if (DriverManager.drivers().noneMatch(driver -> accepts(driver, query.url()))) {
      throw new RefusedException(
          "Cannot load %s: no JDBC driver takes its url. PostgreSQL's looks like jdbc:postgresql://host:5432/database, with the login under user and password, and any %% in it written as %%25. Another database's driver goes in KIOSKO_PLUGINS.",
          name);
    }
    Connection connection = DriverManager.getConnection(query.url(), login(query));
    try {
      connection.setAutoCommit(false);
      ifSupported(() -> connection.setReadOnly(true));
      // The query's own timeout needs an answer from the server.
      ifSupported(
          () ->
              connection.setNetworkTimeout(
                  Runnable::run, (int) query.timeout().plusSeconds(1).toMillis()));
      return connection;
    } catch (SQLException e) {
      connection.close();
      throw e;
    }
  }

  private String adviceOnPassword() {
    return written.password() != null && written.password().matches("\\$\\w+")
        ? " If the password is meant to come from the environment, write it as ${NAME}."
        : "";
  }

  private static Properties login(DatabaseQuery query) {
    Properties login = new Properties();
    Optional.ofNullable(query.user()).ifPresent(user -> login.setProperty("user", user));
    Optional.ofNullable(query.password())
        .ifPresent(password -> login.setProperty("password", password));
    return login;
  }

  private static boolean accepts(Driver driver, String url) {
    try {
      return driver.acceptsURL(url);
    } catch (SQLException e) {
      return false;
    }
  }

  /** Some drivers commit when they are closed. */
  private static void rollBack(Connection connection) {
    ifSupported(connection::rollback);
  }

  private interface Precaution {
    void take() throws SQLException;
  }

  private static void ifSupported(Precaution precaution) {
    try {
      precaution.take();
    } catch (SQLException e) {
      // Drivers differ in what they offer, and a broken connection fails the query itself.
    }
  }

  private static String reason(Exception failure, DatabaseQuery query) {
    String said = Causes.find(failure, SQLException.class).map(Throwable::getMessage).orElse("");
    String reason =
        Causes.has(failure, UnknownHostException.class)
            ? "the host in its url is not known"
            : query.hideSecrets(said).lines().findFirst().orElse("it gave no reason");
    return Text.oneLine(reason.replaceFirst("^(ERROR|FATAL): ", "").replaceFirst("\\.$", ""));
  }
}
