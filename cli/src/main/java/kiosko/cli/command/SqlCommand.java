package kiosko.cli.command;

import static kiosko.core.text.Text.format;

import java.io.IOException;
import java.util.List;
import kiosko.cli.output.SqlOutput;
import kiosko.tables.query.SqlQuery;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "sql",
    header = "Run one query over the tables enriched, rejected and current.",
    description = "It only reads, needs no broker, and works while the job runs.",
    footer = "  kiosko sql \"select city, sum(revenue) from enriched group by city\"")
final class SqlCommand extends BaseCommand {
  private static final int ROWS_SHOWN = 1000;

  @Parameters(paramLabel = "QUERY", description = "In Spark SQL.")
  String sql = "";

  @Option(names = "--csv", description = "Print every row, as CSV.")
  boolean csv;

  @Mixin JsonOption json;
  @Mixin PipelineOptions pipeline;
  @Mixin TableOptions tables;

  @Override
  public Integer call() throws IOException {
    SqlQuery query = new SqlQuery(tables.out(pipeline), tables.spark(), sql);
    SqlOutput output = new SqlOutput(query);
    if (csv) {
      output.writeCsv(out());
    } else if (json.json) {
      output.writeJson(out());
    } else {
      List<List<@Nullable Object>> first = query.firstRows(ROWS_SHOWN + 1);
      print(output.table(first.stream().limit(ROWS_SHOWN).toList()));
      if (first.size() > ROWS_SHOWN) {
        tell(format("These are the first %,d rows. --csv and --json give all.", ROWS_SHOWN));
      }
    }
    // A full disk must not pass for a whole export.
    return ExitCode.of(!out().checkError());
  }
}
