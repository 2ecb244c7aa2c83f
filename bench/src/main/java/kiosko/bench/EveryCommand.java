package kiosko.bench;

import static kiosko.core.text.Text.format;

import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import kiosko.bench.peer.BareConsumer;
import kiosko.bench.peer.DuckDbQuery;
import kiosko.cli.output.TextTable;
import kiosko.core.file.Folders;
import kiosko.schemas.outcome.Counts;

/** Each command on a small input, a large one and ten times that, beside a floor on the largest. */
final class EveryCommand {
  private static final long FEW = 100;
  private static final String EMAIL = "email = 'cliente1@example.com'";

  private final Workbench bench;
  private final long most;
  private final Map<String, List<Double>> seconds = new LinkedHashMap<>();

  EveryCommand(Workbench bench, long lines) {
    this.bench = bench;
    this.most = 10 * lines;
  }

  List<String> run() throws IOException, InterruptedException, SQLException {
    List<Long> sizes = List.of(FEW, most / 10, most);
    for (long lines : sizes) {
      TillExport export = new TillExport(bench.folder.resolve("export"), "sales" + lines, lines);
      export.write();
      readFiles(export);
      stream(export);
      lookUp(export);
      correct(export);
      bench.delete(export.topic());
      Folders.delete(export.folder());
    }
    List<String> header = new ArrayList<>(List.of("whole process, cold"));
    sizes.forEach(lines -> header.add(format("%,d", lines)));
    header.addAll(List.of("floor", "ratio"));
    TextTable table = new TextTable(column -> column > 0).add(header);
    seconds.forEach(
        (name, times) -> {
          List<String> row = new ArrayList<>(List.of(name));
          times.forEach(time -> row.add(format("%.1f s", time)));
          row.add(format("%.1f", times.get(2) / times.get(3)));
          table.add(row);
        });
    return table.lines("");
  }

  private void readFiles(TillExport export) throws IOException, InterruptedException {
    Path sales = export.sales();
    String files =
        format(
            "FROM '%s' JOIN '%s' USING (Till) JOIN '%s' USING (EAN)",
            sales, export.tills(), export.catalog());
    List<String> joining =
        duckDb("SELECT Region, sum(Qty * \"Unit Price\") " + files + " GROUP BY ALL");
    time(
        export,
        "init",
        Workbench.kiosko("init", sales, export.tills(), export.catalog(), "--pipeline", "-"),
        duckDb(
            "SUMMARIZE "
                + files.replace("'" + sales + "'", "(FROM '" + sales + "' LIMIT 100000)")));
    time(export, "check --from", kiosko(export, "check", "--from", sales), joining);
    time(export, "explain --from", kiosko(export, "explain", "--from", sales), joining);
    time(export, "compare --from", kiosko(export, "compare", "--from", sales), joining);
  }

  private void stream(TillExport export) throws IOException, InterruptedException {
    String sent = bench.newTopic("lines");
    List<String> kcat = bench.kcat(export.sales(), sent);
    List<String> consumer =
        bench.peer(BareConsumer.class.getName(), export.topic(), export.lines());
    time(export, "produce --from", kiosko(export, "produce", "--from", export.sales()), kcat);
    Path demo = export.folder().resolve("demo");
    time(
        export,
        "demo --from",
        kiosko(export, "demo", "--from", export.sales(), "--dir", demo),
        kcat);
    bench.admin.delete(sent);
    time(export, "check --sample", kiosko(export, "check", "--sample", 1000), jvm());
    time(export, "enrich --once", kiosko(export, "enrich", "--once"), consumer);
    Scoreboard.require(
        "enrich",
        bench.lastCommit(export.topic()).orElseThrow().state().counts(),
        new Counts(export.lines() - export.unmatched(), 0, export.unmatched(), 0, 0));
    time(export, "verify", kiosko(export, "verify"), consumer);
    time(
        export,
        "verify --incremental",
        kiosko(export, "verify", "--incremental"),
        duckDb("SELECT max(hash(receipt, line)) FROM ROWS"));
    time(
        export,
        "verify --job-output",
        kiosko(export, "verify", "--job-output", "delta:" + enriched(export), "--settle", "1s"),
        consumer);
    time(export, "status", kiosko(export, "status"), jvm());
  }

  private void lookUp(TillExport export) throws IOException, InterruptedException {
    String byDay =
        "SELECT region, sold_at::DATE, count(*), sum(qty), sum(revenue) FROM ROWS GROUP BY ALL";
    Path page = export.folder().resolve("report.html");
    Path copy = export.folder().resolve("copy");
    time(
        export,
        "report --html",
        kiosko(export, "report", "--by", "region,day", "--html", page),
        duckDb(byDay));
    time(
        export,
        "sql, a sum by day",
        kiosko(export, "sql", byDay.replace("ROWS", "enriched")),
        duckDb(byDay));
    for (String kind : List.of("csv", "json")) {
      time(
          export,
          "sql --" + kind + ", every row",
          Stream.concat(
                  Stream.of("sh", "-c", "exec \"$@\" > \"$0\"", copy.toString()),
                  kiosko(export, "sql", "--" + kind, "select * from enriched").stream())
              .toList(),
          duckDb(format("COPY (FROM ROWS) TO '%s' (FORMAT %s)", copy, kind)));
    }
    // The first receipt.
    String receipt = "CFCD208495D565";
    time(
        export,
        "find",
        kiosko(export, "find", receipt, 1),
        duckDb(format("FROM ROWS WHERE receipt = '%s'", receipt)));
    time(
        export,
        "rejects",
        kiosko(export, "rejects"),
        duckDb(
            format(
                "SELECT detail, count(*) FROM '%s/*.parquet' GROUP BY ALL",
                enriched(export).resolveSibling("rejected"))));
  }

  private void correct(TillExport export) throws IOException, InterruptedException, SQLException {
    String copy = format("TO '%s' (FORMAT parquet)", export.folder().resolve("copy"));
    export.writeCatalog(1);
    time(
        export,
        "restate, a tenth of the rows",
        kiosko(export, "restate", "--yes", "--where", "aisle = 'Pasillo 0'"),
        duckDb(format("COPY (FROM ROWS) %s", copy)));
    time(
        export,
        "optimize",
        kiosko(export, "optimize"),
        duckDb(format("COPY (FROM ROWS ORDER BY sold_at) %s", copy)));
    time(
        export,
        "erase, one customer",
        kiosko(export, "erase", "--yes", "--where", EMAIL),
        duckDb("FROM ROWS WHERE " + EMAIL));
    time(
        export,
        "verify, after those",
        kiosko(export, "verify"),
        bench.peer(BareConsumer.class.getName(), export.topic(), export.lines()));
  }

  /** In the floor's SQL, {@code ROWS} is {@code enriched} as the command has left it. */
  private void time(TillExport export, String name, List<String> command, List<String> floor)
      throws IOException, InterruptedException {
    List<Double> times = seconds.computeIfAbsent(name, unused -> new ArrayList<>());
    times.add(Measurement.of(bench, command).seconds());
    if (export.lines() == most) {
      List<String> words =
          floor.stream()
              .map(
                  word ->
                      word.contains(" ROWS")
                          ? word.replace("ROWS", Totals.filesOf(enriched(export)))
                          : word)
              .toList();
      times.add(Measurement.of(bench, words).seconds());
    }
    System.err.println(format("%s: %s", name, times));
  }

  private Path enriched(TillExport export) {
    return bench.folder.resolve(export.topic()).resolve("enriched");
  }

  private List<String> duckDb(String sql) {
    return bench.peer(DuckDbQuery.class.getName(), sql);
  }

  /** Where the work is too small for any other floor. */
  private static List<String> jvm() {
    return Workbench.kiosko("--version");
  }

  private static List<String> kiosko(TillExport export, String command, Object... arguments) {
    return Workbench.kiosko(
        Stream.concat(Stream.of(command, "--pipeline", export.pipeline()), Stream.of(arguments))
            .toArray());
  }
}
