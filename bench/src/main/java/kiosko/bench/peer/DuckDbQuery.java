package kiosko.bench.peer;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;

/** A floor for the commands that read or write files: DuckDB runs the SQL that it is given. */
public final class DuckDbQuery {
  private DuckDbQuery() {}

  public static void main(String[] arguments) throws SQLException {
    run(arguments[0]);
  }

  public static void run(String sql) throws SQLException {
    try (Connection duckDb = DriverManager.getConnection("jdbc:duckdb:");
        Statement statement = duckDb.createStatement()) {
      statement.execute(sql);
    }
  }
}
