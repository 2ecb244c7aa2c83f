package kiosko.tables.publish;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import kiosko.core.failure.RefusedException;
import kiosko.tests.fixture.Fuzz;
import org.junit.jupiter.api.Test;

class PublisherPositionFuzzTest {
  private static final String STORED =
      """
      {"format_version":1,"topic_id":"a2lv","format":"JSON","key":["id"],"position":{"table_id":"0b6f",
      "epoch":77,"last":{"sequence":3,"partition":1,"offset":41,"item":2},"rows":90}}
      """;

  @Test
  void aPositionThatIsAcceptedIsWhole() {
    new Fuzz(1, 5000, RefusedException.class)
        .bytes(
            List.of(STORED.getBytes(UTF_8)),
            json -> {
              PositionTopic.Stored stored = PositionTopic.parse(json, "positions");
              assertThat(stored).hasNoNullFieldsOrProperties();
              assertThat(stored.position()).hasNoNullFieldsOrProperties();
            });
  }

  @Test
  void aRecordWithNoPositionIsNotTakenForTheStart() {
    byte[] json = (STORED.substring(0, STORED.indexOf(",\"position")) + "}").getBytes(UTF_8);

    assertThatThrownBy(() -> PositionTopic.parse(json, "positions"))
        .isInstanceOf(RefusedException.class)
        .hasMessageContainingAll("position is missing", "Publish to a new topic");
  }
}
