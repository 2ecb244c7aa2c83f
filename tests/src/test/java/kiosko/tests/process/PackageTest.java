package kiosko.tests.process;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import kiosko.schemas.outcome.Counts;
import kiosko.tests.fixture.Cli;
import kiosko.tests.fixture.Orders;
import kiosko.tests.fixture.Project;
import kiosko.tests.fixture.Shop;
import kiosko.tests.fixture.TestPlugin;
import kiosko.tests.fixture.TestPorts;
import kiosko.tests.fixture.TestSpark;
import kiosko.tests.fixture.Waiting;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class PackageTest {
  private final Path home = Project.scratch("package").resolve("my tools");
  private final Path work = home.resolveSibling("año 2026");

  @AfterEach
  void deleteLibraries() {
    if (Files.exists(home)) {
      shell(home, "chmod -R u+w . && rm -r lib", "").expect(0);
    }
  }

  @Test
  @Tag("slow")
  void theArchiveRunsTheDemoFromAnywhere() throws IOException {
    assertThat(unpackAndRunDemo())
        .contains("PASS: 4,000 orders")
        .containsPattern("S01 +Kiosko Centro +Bogota +1,600");
    assertThat(shell(work, "./k --version", "").out()).matches("kiosko \\d+\\.\\d+\\.\\d+\n");
  }

  @Test
  @Tag("slow")
  void theCommandsThatTheDemoSuggestsWorkAndAFreshDemoKeepsTheUsersFiles() throws IOException {
    List<String> next =
        unpackAndRunDemo().lines().filter(line -> line.startsWith("  ./k ")).toList();
    String script =
        "set -e; trap 'kill $!; wait' EXIT\n"
            + String.join("\n", next)
                .replace(" broker ", " broker --port $0 ")
                .replace(" verify", " verify --bootstrap-server 127.0.0.1:$0");
    assertThat(next).hasSize(3);
    assertThat(shell(work, script, TestPorts.reserve()).expect(0).out())
        .contains("Santiago", "PASS: 4,000 orders");

    Project.write(work.resolve("kiosko-data/orders/notes.txt"), "mine");
    assertThat(
            new Cli(work.resolve("k"), work, Map.of(), "demo", "--fresh", "--orders", 400, "--json")
                .finish()
                .expect(0)
                .json()
                .get("enriched")
                .asInt())
        .isEqualTo(400);
    assertThat(work.resolve("kiosko-data/orders/notes.txt")).hasContent("mine");
  }

  @Test
  void aFolderOfPluginsThatIsNotThereIsRefused() {
    Cli command =
        new Cli(
            Project.LAUNCHER,
            Project.scratch("plugins"),
            Map.of("KIOSKO_PLUGINS", "gone"),
            "check");

    assertThat(command.finish().expect(2).err())
        .hasLineCount(1)
        .contains("KIOSKO_PLUGINS", "gone", "not a folder");
  }

  @Test
  @Tag("slow")
  void theProcessesOfASimulationHaveThePlugins() {
    Map<String, String> relative =
        Map.of("KIOSKO_PLUGINS", TestPlugin.FOLDER.getFileName().toString());
    try (Cli simulation =
        new Cli(
            Project.LAUNCHER,
            TestPlugin.FOLDER.getParent(),
            relative,
            "simulate",
            "--dir",
            Project.scratch("simulation"))) {
      Waiting.until(() -> !jobsOf(simulation).isEmpty() || !simulation.process().isAlive());

      assertThat(jobsOf(simulation)).singleElement().asString().contains("/acme.jar");
    }
  }

  @Test
  @Tag("slow")
  void aFreshDemoPublishesAgainFromTheStart() {
    Path dir = Project.scratch("demo");
    Path pipeline =
        Project.write(
            dir.resolve("pipeline.yaml"),
            "format: json\nfields: {id: string}\nid: id\npublish: {topic: sent}");

    for (int orders : List.of(50, 30)) {
      assertThat(
              Cli.run(dir, "demo", "--fresh", "--pipeline", pipeline, "--orders", orders)
                  .expect(0)
                  .out())
          .contains(orders + " rows published once to sent.");
    }
  }

  @Test
  void freshRefusesTablesThatNoDemoMade() {
    Path dir = Project.scratch("demo");
    Path theirs = Project.write(dir.resolve("orders/enriched/theirs.parquet"), "data");

    assertThat(Cli.call("demo", "--fresh", "--dir", dir).expect(2).err())
        .contains("deletes only what a demo made");
    assertThat(theirs).exists();
  }

  @Test
  @Tag("slow")
  void theJobCompactsCheckpointsAndVacuumsItsTablesAndRestartsFromThem() throws IOException {
    try (Shop shop = new Shop(1)) {
      shop.send(Orders.order("first"));
      shop.enrich();
      for (Path table : List.of(shop.enriched, shop.rejected)) {
        TestSpark.onDelta(
            table,
            "ALTER TABLE %s SET TBLPROPERTIES (delta.checkpointInterval = 3, delta.deletedFileRetentionDuration = 'interval 0 seconds')");
      }
      shop.send(Orders.many(100, i -> i % 2 == 0 ? Orders.order("o" + i) : Orders.garbage()));

      Cli.Result result =
          Cli.run(
                  shop.folder,
                  shop.command("enrich", List.of("--out", "out"), "--once", "--batch-size", 2))
              .expect(0);
      shop.send(Orders.order("o0"));
      shop.enrich();

      assertThat(result.err())
          .contains("small files of enriched", "small files of rejected")
          .doesNotContain("Could not");
      shop.assertVerified(new Counts(51, 50, 0, 1, 0));
      for (Path table : List.of(shop.enriched, shop.rejected)) {
        try (Stream<Path> files = Files.list(table)) {
          assertThat(files).hasSizeLessThan(32);
        }
      }
      assertThat(
              TestSpark.onDelta(shop.enriched, "SELECT count(*) FROM %s WHERE kafka_offset > 50")
                  .get(0)
                  .getLong(0))
          .isEqualTo(25);
    }
  }

  /** The package is read-only, and is run through a relative link named k. */
  private String unpackAndRunDemo() throws IOException {
    Files.createDirectory(home);
    Files.createDirectory(work);
    try (DirectoryStream<Path> archives =
        Files.newDirectoryStream(Project.ROOT.resolve("cli/target"), "kiosko-*.tar.gz")) {
      shell(
              home,
              "tar -xzf \"$0\" --strip-components 1 && chmod -R a-w .",
              archives.iterator().next())
          .expect(0);
    }
    assertThat(home.resolve("docs/pipeline.md")).exists();
    Files.createSymbolicLink(work.resolve("k"), work.relativize(home.resolve("bin/kiosko")));
    return shell(work, "./k demo --orders 4000", "").expect(0).out();
  }

  private static List<String> jobsOf(Cli simulation) {
    return simulation
        .process()
        .descendants()
        .flatMap(child -> child.info().commandLine().stream())
        .filter(line -> line.contains("kiosko.jar") && line.contains(" enrich "))
        .toList();
  }

  private static Cli.Result shell(Path folder, String script, Object zero) {
    return new Cli(Path.of("bash"), folder, Map.of(), "-c", script, zero).finish();
  }
}
