package kiosko.producer.send;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import kiosko.core.failure.RefusedException;
import kiosko.tests.fixture.Fuzz;
import org.junit.jupiter.api.Test;

class PositionFuzzTest {
  private static final String CLAIM =
      """
      "claim":{"topic_id":"a2lv","run":"seed-42","owner":"32ac","appended":false},"sent":600,"ends":{"0":50,"1":49},""";
  private static final String GENERATED =
      """
      "generated":{"data_set":{"seed":42,"world":{"stores":3,"products":4,"skew":0.0},"wire_format":"AVRO","clock":[],
      "dirt":{"duplicates":0.0,"malformed":0.01,"unmatched":0.0,"late":0.0,"aborted":0.0}},"shard":{"number":1,"count":1}}""";
  private static final String REPLAYED = "\"replayed\":{\"path\":\"a.csv\",\"rows_hash\":7}";

  @Test
  void aPositionThatIsAcceptedIsWhole() {
    new Fuzz(1, 5000, RefusedException.class)
        .text(
            List.of(
                "{\"format_version\":1," + CLAIM + GENERATED + "}",
                "{\"format_version\":2," + CLAIM + REPLAYED + "}"),
            json -> {
              Position position = Positions.parse(json.getBytes(UTF_8), "positions");
              assertThat(position).hasNoNullFieldsOrPropertiesExcept("generated", "replayed");
              assertThat(position.claim()).hasNoNullFieldsOrProperties();
            });
  }
}
