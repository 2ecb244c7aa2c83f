package kiosko.tables.commit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import kiosko.core.failure.RefusedException;
import kiosko.core.kafka.OffsetRange;
import kiosko.core.kafka.Offsets;
import kiosko.schemas.outcome.Counts;
import kiosko.tables.storage.OutFolder;
import kiosko.tests.fixture.Fuzz;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CommitRecordFuzzTest {
  private static final String FIRST_FORMAT =
      """
      {"format_version":1,"sequence":1,"enriched_version":1,"rejected_version":1,"committed_at_millis":1,
      "state":{"coverage":{"topic":"t","topic_id":"id","started_at":"earliest","start":{"0":0},"end":{"0":13},"skipped":[]},
      "dimensions_version":1,"counts":{"enriched":8,"malformed":3,"unmatched":0,"duplicate":1,"conflict":1},
      "window":{"orders":100,"smallest_ever":10,"generations":[{"number":0,"first_sequence":0,"orders":8}]}}}
      """;
  private static final String LATEST_FORMAT =
      new CommitRecord(
              7,
              7,
              2,
              1,
              new CommittedState(
                  new ConsumedOffsets(
                      "t",
                      "id",
                      "earliest",
                      Offsets.NONE,
                      Offsets.of(Map.of(0, 13L)),
                      List.of(new OffsetRange(0, 1, 2))),
                  1,
                  Counts.ZERO,
                  DuplicateWindow.empty(10),
                  PendingRetry.NONE,
                  new Corrections("6-7e.json.gz", 6, 3, 5, true)),
              Lineage.NONE.after(0, 77))
          .toNote()
          .text();

  @TempDir private Path folder;

  @Test
  void aRecordThatIsAcceptedCanBeUsed() {
    new Fuzz(1, 5000, RefusedException.class)
        .text(
            List.of(FIRST_FORMAT, LATEST_FORMAT),
            json -> {
              CommitRecord record = parse(json);
              CommittedState state = record.state();
              assertThat(state.window().after(record.sequence() + 1, 5).generations()).isNotEmpty();
              assertThat(state.consumed().reaching(Offsets.NONE)).isEqualTo(state.consumed());
              assertThat(record.lacks(record.id())).isFalse();
              assertThat(parse(record.toNote().text())).isEqualTo(record);
            });
  }

  @Test
  void aRefusalSaysWhatIsWrongAndWhatToDo() {
    Map.of(
            "null",
            "it is damaged",
            "{\"format_version\":1,\"state\":5}",
            "it is damaged",
            LATEST_FORMAT.replace("\"end\":{\"0\":13},", ""),
            "(end is missing)",
            LATEST_FORMAT.replace("{\"0\":13}", "{\"0\":null}"),
            "is missing",
            LATEST_FORMAT.replace("\"orders\":10", "\"orders\":0"),
            "(the duplicate window has no size)",
            LATEST_FORMAT.replace("6-7e.json.gz", ""),
            "no valid name")
        .forEach(
            (json, problem) ->
                assertThatThrownBy(() -> parse(json))
                    .isInstanceOf(RefusedException.class)
                    .hasMessageContainingAll("the commit record of", problem, "Restore it"));
  }

  @Test
  void aDamagedHighWaterMarkIsANumberOrIsIgnored() {
    OutFolder out = OutFolder.local(folder);
    new Fuzz(2, 300)
        .bytes(
            List.of("1234\n".getBytes(UTF_8)),
            bytes -> {
              out.storage().writeUnsynced(HighWaterMark.file(out), bytes);
              assertThat(HighWaterMark.read(out)).isGreaterThanOrEqualTo(-1);
            });
  }

  private CommitRecord parse(String json) {
    return CommitRecord.parse(json, OutFolder.local(folder));
  }
}
