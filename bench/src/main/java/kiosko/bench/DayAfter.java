package kiosko.bench;

import static kiosko.core.text.Text.format;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;
import kiosko.core.file.Folders;
import kiosko.schemas.outcome.Counts;

/** Looking up, restating and erasing in a large table, beside the same look-ups in a tiny one. */
final class DayAfter {
  private static final int ROUNDS = 3;
  private static final long FEW = 40;
  private static final String DAY = "2026-01-07";
  private static final String ON_THE_DAY = "date(order_ts) = '" + DAY + "'";

  private static final String ENRICH = "enrich";
  private static final String REPORT = "report of one day";
  private static final String FIND = "find";
  private static final String RESTATE = "restate of one day";
  private static final String ON_FEW = ", on 40 orders";

  private final Workbench bench;
  private final Scoreboard board;
  private final long orders;

  DayAfter(Workbench bench, long orders) {
    this.bench = bench;
    this.board = new Scoreboard(bench);
    this.orders = orders;
  }

  List<String> run(int weeks) throws IOException, InterruptedException, SQLException {
    Topics.fillOverWeeks(bench, "few", FEW, 1);
    Topics.fillOverWeeks(bench, "all", orders, weeks);
    Path few = bench.pipeline("few");
    Path all = bench.pipeline("all");
    bench.run(Workbench.kiosko("enrich", "--once", "--pipeline", few));
    board.measure(ENRICH, Workbench.kiosko("enrich", "--once", "--pipeline", all));
    lookUp(all, orders, ", before optimize");
    board.measure("optimize", Workbench.kiosko("optimize", "--pipeline", all));
    for (int round = 0; round < ROUNDS; round++) {
      lookUp(few, FEW, ON_FEW);
      lookUp(all, orders, "");
    }
    board.measure(
        "sql, a sum of all",
        Workbench.kiosko("sql", "--pipeline", all, "select sum(revenue) from enriched"));
    restate(all);
    board.measure(
        "erase of one order",
        Workbench.kiosko(
            "erase",
            "--pipeline",
            all,
            "--yes",
            "--where",
            "order_id = '" + idAmong(orders) + "'"));
    Scoreboard.require(
        "erase",
        bench.lastCommit("all").orElseThrow().state().counts(),
        new Counts(orders - 1, 0, 0, 0, 0).withErased(1));
    board.measure("verify, after those", Workbench.kiosko("verify", "--pipeline", all));
    Folders.delete(bench.folder.resolve("all"));
    board.target(REPORT, REPORT + ON_FEW, 2);
    board.target(FIND, FIND + ON_FEW, 2);
    board.target(RESTATE, ENRICH, 0.1);
    return Stream.concat(
            Stream.of(format("%,d orders over %d days", orders, 7 * weeks)), board.lines().stream())
        .toList();
  }

  private void lookUp(Path pipeline, long among, String suffix)
      throws IOException, InterruptedException {
    board.measure(
        REPORT + suffix,
        Workbench.kiosko(
            "report", "--pipeline", pipeline, "--since", DAY, "--until", "2026-01-08"));
    board.measure(FIND + suffix, Workbench.kiosko("find", "--pipeline", pipeline, idAmong(among)));
  }

  /** Every product's cost changes, and so every row of the day. */
  private void restate(Path pipeline) throws IOException, InterruptedException, SQLException {
    Path products = pipeline.resolveSibling("dim_product.csv");
    String original = Files.readString(products);
    for (int round = 1; round <= ROUNDS; round++) {
      Files.writeString(products, original.replaceAll("(?m),[\\d.]+$", ",9" + round));
      board.measure(
          RESTATE,
          Workbench.kiosko("restate", "--pipeline", pipeline, "--yes", "--where", ON_THE_DAY));
    }
    String isOnTheDay = "(epoch(order_ts) - epoch(DATE '" + DAY + "')) BETWEEN 0 AND 86399.999";
    Scoreboard.require(
        RESTATE,
        Totals.query(
            bench.folder.resolve("all/enriched"),
            format("count_if((%s) IS DISTINCT FROM (unit_cost = 9%d))", isOnTheDay, ROUNDS)),
        List.of(0L));
  }

  private static String idAmong(long orders) {
    return Topics.generator().order(orders / 2).orderId();
  }
}
