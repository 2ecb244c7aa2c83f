package kiosko.bench;

import static kiosko.core.text.Text.format;

import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import kiosko.cli.output.Figures;
import kiosko.cli.output.TextTable;
import kiosko.core.file.Folders;
import kiosko.producer.generate.Dirt;
import kiosko.tables.commit.PinnedTables;
import kiosko.tables.delta.DataFile;
import kiosko.tables.delta.TableFiles;
import kiosko.tables.storage.OutFolder;

/** The job on a large topic: its time, its memory, its audit, and a restart on its table. */
final class Scale {
  private Scale() {}

  static List<String> run(Workbench bench, long orders) throws IOException, InterruptedException {
    Topics.fill(bench, "tenth", orders / 10, Dirt.NONE);
    Topics.fill(bench, "all", orders, Dirt.NONE);
    Map<String, Measurement> runs = new LinkedHashMap<>();
    Measurement tenth =
        Measurement.of(bench, Workbench.kiosko("enrich", "--once", "--topic", "tenth"));
    Measurement all = Measurement.of(bench, Workbench.kiosko("enrich", "--once", "--topic", "all"));
    runs.put(format("enrich %,d", orders / 10), tenth);
    runs.put(format("enrich %,d", orders), all);
    Topics.fill(bench, "all", orders + 1000, Dirt.NONE);
    runs.put(
        "restart, enrich 1,000 more, exit",
        Measurement.of(bench, Workbench.kiosko("enrich", "--once", "--topic", "all")));
    runs.put(
        "verify them all", Measurement.of(bench, Workbench.kiosko("verify", "--topic", "all")));
    TextTable table =
        new TextTable(column -> column > 0)
            .add("whole process, cold", "time", "CPU", "peak memory", "stolen");
    runs.forEach(
        (name, run) ->
            table.add(
                name,
                format("%.1f s", run.seconds()),
                format("%.0f s", run.cpuSeconds()),
                Figures.bytes(run.peakBytes()),
                format("%.0f%%", 100 * run.stolen())));
    TableFiles enriched =
        PinnedTables.require(OutFolder.local(bench.folder.resolve("all"))).enriched();
    String size =
        format(
            "The table is %s in %,d files.",
            Figures.bytes(enriched.files().stream().mapToLong(DataFile::bytes).sum()),
            enriched.files().size());
    Folders.delete(bench.folder.resolve("tenth"));
    Folders.delete(bench.folder.resolve("all"));
    return Stream.concat(
            table.lines("").stream(),
            Stream.of(
                "",
                format(
                    "Ten times the orders took %.1f times as long.",
                    all.seconds() / tenth.seconds()),
                size))
        .toList();
  }
}
