package kiosko.bench;

import static kiosko.core.text.Text.format;

import java.io.IOException;
import java.util.List;
import kiosko.cli.output.Figures;
import kiosko.core.file.Folders;
import kiosko.producer.generate.Dirt;
import kiosko.schemas.outcome.Counts;
import org.apache.commons.io.FileUtils;

/** A large topic on a machine of 2 GB: the job, a restart, the audits, and ids that come again. */
final class Scale {
  private static final int GIGABYTES = 2;
  private static final int ROUNDS = 3;
  private static final long FEW = 1000;
  private static final long MORE = 1_000_000;

  private static final String TENTH = "enrich a tenth";
  private static final String TENTH_UNLIMITED = "enrich a tenth, on the whole machine";
  private static final String ALL = "enrich all";
  private static final String UUIDS = "enrich all, UUID ids";
  private static final String FIRST_START = "enrich 1,000, on an empty table";
  private static final String RESTART = "enrich 1,000 more";
  private static final String FULL = "verify";
  private static final String INCREMENTAL = "verify --incremental, after 1,000,000 more";

  private final Workbench bench;
  private final Scoreboard board;
  private final long orders;

  Scale(Workbench bench, Scoreboard board, long orders) {
    this.bench = bench;
    this.board = board;
    this.orders = orders;
  }

  /** Returns a sentence on the size of the table. */
  String run() throws IOException, InterruptedException {
    runSmall();
    Topics.fill(bench, "all", orders, Dirt.NONE);
    enrich(ALL, "all", orders, 0);
    String size =
        format(
            "%,d orders take %s in enriched, and %s in the index.",
            orders, bytesIn("all/enriched"), bytesIn("all/_kiosko/index"));
    long sent = orders;
    for (int round = 0; round < ROUNDS; round++) {
      sent += FEW;
      Topics.fill(bench, "all", sent, Dirt.NONE);
      enrich(RESTART, "all", sent, 0);
    }
    board.measure(FULL, kiosko("verify", "--topic", "all"));
    for (int round = 0; round < ROUNDS; round++) {
      sent += MORE;
      Topics.fill(bench, "all", sent, Dirt.NONE);
      enrich("enrich 1,000,000 more", "all", sent, 0);
      board.measure(INCREMENTAL, kiosko("verify", "--topic", "all", "--incremental"));
    }
    Topics.sendRange(bench, "all", 0, MORE / 2);
    enrich("enrich the first 500,000 again", "all", sent, MORE / 2);
    board.measure(
        "verify --incremental, after those", kiosko("verify", "--topic", "all", "--incremental"));
    board.measure("report", kiosko("report", "--topic", "all"));
    Folders.delete(bench.folder.resolve("all/_kiosko/index"));
    Topics.sendRange(bench, "all", 0, FEW);
    enrich("enrich 1,000 again, with the index deleted", "all", sent, MORE / 2 + FEW);
    bench.delete("all");
    Topics.fillWithUuids(bench, "uuids", orders);
    enrich(UUIDS, "uuids", orders, 0);
    bench.delete("uuids");
    board.target(ALL, TENTH, 12);
    board.target(TENTH, TENTH_UNLIMITED, 1.3);
    board.target(UUIDS, ALL, 1.3);
    board.target(RESTART, FIRST_START, 3);
    board.target(INCREMENTAL, FULL, 0.2);
    return size;
  }

  private void runSmall() throws IOException, InterruptedException {
    Topics.fill(bench, "tenth", orders / 10, Dirt.NONE);
    Topics.fill(bench, "few", FEW, Dirt.NONE);
    for (int round = 0; round < ROUNDS; round++) {
      board.measure(TENTH_UNLIMITED, Workbench.kiosko("enrich", "--once", "--topic", "tenth"));
      Folders.delete(bench.folder.resolve("tenth"));
      enrich(TENTH, "tenth", orders / 10, 0);
      Folders.delete(bench.folder.resolve("tenth"));
      enrich(FIRST_START, "few", FEW, 0);
      Folders.delete(bench.folder.resolve("few"));
    }
    bench.delete("tenth");
  }

  private void enrich(String name, String topic, long enriched, long duplicates)
      throws IOException, InterruptedException {
    board.measure(name, kiosko("enrich", "--once", "--topic", topic));
    Scoreboard.require(
        name,
        bench.lastCommit(topic).orElseThrow().state().counts(),
        new Counts(enriched, 0, 0, duplicates, 0));
  }

  private String bytesIn(String folder) {
    return Figures.bytes(FileUtils.sizeOfDirectory(bench.folder.resolve(folder).toFile()));
  }

  private static List<String> kiosko(Object... arguments) {
    return Workbench.kioskoOn(GIGABYTES, arguments);
  }
}
