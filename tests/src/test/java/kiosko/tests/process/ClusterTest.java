package kiosko.tests.process;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import kiosko.producer.generate.Dirt;
import kiosko.tests.fixture.Cli;
import kiosko.tests.fixture.Project;
import kiosko.tests.fixture.Shop;
import kiosko.tests.fixture.TestS3;
import kiosko.tests.fixture.TestSparkCluster;
import kiosko.tests.fixture.Waiting;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class ClusterTest {
  private static final String QUICK_EXECUTORS = "spark.executor.extraJavaOptions=" + Cli.QUICK_JVM;

  @AutoClose private final TestS3 s3 = new TestS3();
  @AutoClose private final Shop shop = new Shop(4);
  @AutoClose private final TestSparkCluster cluster = new TestSparkCluster();

  @Test
  void theJobSurvivesTheLossOfAWorkerMidBatchAndResumesUnderSparkSubmit() throws IOException {
    Dirt dirt = new Dirt(0.01, 0.01, 0.01, 0, 0);
    shop.produce(20_000, dirt);
    // Each worker's task stalls as it hands in its first file, with its half of the batch held.
    s3.stalls = request -> request.matches("PUT .*\\.parquet");
    try (Cli job =
        Cli.start(
            shop.folder,
            shop.command(
                "enrich",
                s3.throughGate(),
                "--once",
                "--master",
                cluster.url(),
                "--conf",
                QUICK_EXECUTORS,
                "--conf",
                "spark.cores.max=2",
                "--conf",
                "spark.scheduler.minRegisteredResourcesRatio=1",
                "--conf",
                "spark.locality.wait=0"))) {
      Waiting.until(() -> s3.stalled.get() == 2 || !job.process().isAlive());
      cluster.killWorker();
      s3.release();

      assertThat(job.finish().expect(0).err())
          .contains(
              "Recovering from the tables",
              "20,000 enriched",
              "2 broadcast joins, 0 bytes shuffled");
    }

    shop.produce(30_000, dirt);
    List<Object> submitted = new ArrayList<>(List.of("--conf", QUICK_EXECUTORS));
    submitted.addAll(s3.direct().subList(2, s3.direct().size()));
    submitted.add(Project.PACKAGE.resolve("kiosko-job.jar"));
    submitted.addAll(List.of(shop.command("enrich", List.of("--out", s3.out), "--once")));
    assertThat(cluster.submit(shop.folder, submitted).finish().expect(0).out())
        .contains("30,000 enriched");

    JsonNode verdict =
        Cli.run(
                shop.folder,
                shop.command(
                    "verify",
                    s3.direct(),
                    "--json",
                    "--master",
                    cluster.url(),
                    "--conf",
                    QUICK_EXECUTORS))
            .expect(0)
            .json();
    assertThat(verdict.get("enriched").asInt()).isEqualTo(30_000);
    assertThat(verdict.get("duplicate")).isEqualTo(verdict.at("/seed/expected/duplicate"));
    assertThat(cluster.applicationsWithTasks()).isEqualTo(3);
  }
}
