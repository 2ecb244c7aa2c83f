package kiosko.tables.storage;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import kiosko.tests.fixture.Fuzz;
import kiosko.tests.fixture.Project;
import org.apache.commons.io.function.Uncheck;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StateFilesFuzzTest {
  @TempDir private Path folder;

  @Test
  void aDamagedWaitIsIgnored() {
    String wait =
        "{\"format_version\":1,\"state\":\"stalled\",\"reason\":\"No.\",\"since_millis\":1798}";
    assertThat(read(JobWait.FILE, wait)).contains(new JobWait("stalled", "No.", 1798));

    new Fuzz(1, 500)
        .text(
            List.of(wait),
            json ->
                read(JobWait.FILE, json)
                    .ifPresent(found -> assertThat(found).hasNoNullFieldsOrProperties()));
  }

  @Test
  void damagedProblemsAreIgnored() {
    String problems =
        """
        {"format_version":1,"publisher":null,"dimensions":[
        {"name":"stores","read_at_millis":1,"problem":null,"bad_records":{"count":2,"example":"One."}}]}
        """;
    assertThat(read(JobProblems.FILE, problems)).isPresent();

    new Fuzz(2, 500)
        .text(
            List.of(problems),
            json ->
                read(JobProblems.FILE, json)
                    .map(found -> found.withDimensions(found.dimensions()))
                    .ifPresent(found -> assertThat(found.continues(found)).isTrue()));
  }

  /** Only the name and the length of a lease are ever read. */
  @Test
  void aStrayFileAmongTheLeasesIsALeaseOrIsIgnored() {
    OutFolder out = OutFolder.local(folder);
    new Fuzz(3, 500)
        .text(
            List.of("17", "123456789012345678"),
            text -> {
              String name = text.replaceAll("[^ -~]|/", "_");
              if (name.length() < 200 && !name.matches("\\.{0,2}")) {
                Path lease = Project.write(folder.resolve("_kiosko/leases").resolve(name), "held");
                assertThat(Lease.isHeld(out.storage(), out.state()))
                    .isEqualTo(name.matches("[0-9]{1,18}"));
                Files.delete(lease);
              }
            });
  }

  private <T> Optional<T> read(StatusFile<T> file, String json) {
    Project.write(folder.resolve("_kiosko").resolve(file.name()), json);
    return Uncheck.get(() -> file.read(OutFolder.local(folder)));
  }
}
