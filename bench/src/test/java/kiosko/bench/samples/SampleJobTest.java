package kiosko.bench.samples;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import javax.xml.parsers.DocumentBuilderFactory;
import kiosko.schemas.wire.JsonTree;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.w3c.dom.Element;

@Tag("slow")
class SampleJobTest {
  @Test
  void aConsumerThatCommitsBeforeItWritesIsCaughtLosing(@TempDir Path folder) throws Exception {
    Path project = Path.of(System.getProperty("kiosko.project"));
    ProcessBuilder simulate =
        new ProcessBuilder(
                project.resolve("cli/target/kiosko/bin/kiosko").toString(),
                "simulate",
                "--job",
                "\"$JAVA\" -XX:TieredStopAtLevel=1 -Dkiosko.log=peer.log "
                    + SampleJob.class.getName()
                    + " commit-first",
                "--job-output",
                "topic:copied",
                "--faults",
                "kill-job",
                "--orders",
                "9k",
                "--duration",
                "18s",
                "--duplicates",
                "1%",
                "--job-allow",
                "resends",
                "--settle",
                "5s",
                "--json",
                "--junit",
                "report.xml",
                "--html",
                "page.html")
            .directory(folder.toFile())
            .redirectOutput(folder.resolve("verdict.json").toFile())
            .redirectError(folder.resolve("progress").toFile());
    simulate
        .environment()
        .putAll(
            Map.of(
                "JAVA", Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "CLASSPATH", System.getProperty("java.class.path"),
                "KIOSKO_JAVA_OPTS", "-XX:TieredStopAtLevel=1"));

    int exitCode = simulate.start().waitFor();

    JsonNode verdict = JsonTree.MAPPER.readTree(folder.resolve("verdict.json").toFile());
    assertThat(verdict.path("verdict").asText())
        .as("%s%s", Files.readString(folder.resolve("progress")), verdict)
        .isEqualTo("at_most_once");
    assertThat(exitCode).isEqualTo(1);
    assertThat(verdict.get("missing").asInt()).isPositive();
    assertThat(verdict.get("missing").asInt() + verdict.get("enriched").asInt()).isEqualTo(9000);
    assertThat(verdict.get("passed_on").asInt()).as("the producer's resends").isPositive();
    assertThat(verdict.get("faults")).hasSize(2);
    assertThat(verdict.at("/examples/0/problem").asText()).contains("nearest fault: kill-job");
    assertThat(Path.of(verdict.get("job_log").asText())).exists();
    assertThat(folder.resolve("page.html")).content().contains("FAIL: at most once");
    Element suite =
        DocumentBuilderFactory.newInstance()
            .newDocumentBuilder()
            .parse(folder.resolve("report.xml").toFile())
            .getDocumentElement();
    assertThat(List.of(suite.getAttribute("tests"), suite.getAttribute("failures")))
        .containsExactly("7", "2");
  }
}
