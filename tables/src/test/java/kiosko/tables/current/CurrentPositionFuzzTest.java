package kiosko.tables.current;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import kiosko.core.failure.RefusedException;
import kiosko.tests.fixture.Fuzz;
import org.junit.jupiter.api.Test;

class CurrentPositionFuzzTest {
  @Test
  void aDamagedPositionIsReadOrRefused() {
    new Fuzz(1, 3000, RefusedException.class)
        .text(
            List.of(
                "{\"format_version\":1,\"sequence\":1,\"enriched_rows\":5,\"files_hash\":-9106}",
                new CurrentPosition(6, 77, 5, -4745).toNote(1).text()),
            json -> assertThat(CurrentPosition.parse(json, "the position")).isNotNull());
  }

  @Test
  void theRefusalSaysToBuildTheTableAgain() {
    assertThatThrownBy(() -> CurrentPosition.parse("{\"format_v", "the position"))
        .hasMessageContainingAll("it is damaged", "Delete the folder current");
  }
}
