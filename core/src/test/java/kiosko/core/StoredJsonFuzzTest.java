package kiosko.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import kiosko.core.failure.RefusedException;
import kiosko.core.kafka.Offsets;
import kiosko.tests.fixture.Fuzz;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StoredJsonFuzzTest {
  record Stored(String name, long sequence, Offsets offsets) {}

  private static final StoredJson.Subject IT = new StoredJson.Subject("it", "Restore it");
  private static final Stored STORED = new Stored("a", 7, Offsets.of(Map.of(0, 5L, 1, 9L)));

  @Test
  void text() {
    new Fuzz(1, 3000, RefusedException.class)
        .text(
            List.of(StoredJson.write(STORED, 1)),
            json -> StoredJson.read(json, Stored.class, 2, IT));
  }

  @Test
  void aDamagedPackIsNeverTakenForAnotherValue() throws IOException {
    new Fuzz(2, 2000)
        .bytes(
            List.of(StoredJson.pack(STORED, 1)),
            packed ->
                assertThat(StoredJson.unpack(packed, Stored.class, 1).orElse(STORED))
                    .isEqualTo(STORED));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "null",
        "",
        "[]",
        "{}",
        "{\"format_version\":1} {",
        "{\"format_version\":1,\"name\":\"a\"}"
      })
  void whatIsNotOneWholeObjectWithAVersionIsDamaged(String json) {
    assertThatThrownBy(() -> StoredJson.read(json, Stored.class, 1, IT))
        .isInstanceOf(RefusedException.class)
        .hasMessageContaining("it is damaged");
  }
}
