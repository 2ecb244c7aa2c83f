package kiosko.core.text;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

import java.time.Duration;
import java.util.List;
import kiosko.tests.fixture.Fuzz;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TextFuzzTest {
  private static final Fuzz FUZZ = new Fuzz(1, 2000, IllegalArgumentException.class);

  @Test
  void durations() {
    FUZZ.text(
        List.of("90", "250ms", "3650d"),
        text -> assertThat(Durations.parse(text).isNegative()).isFalse());
  }

  @Test
  void shares() {
    FUZZ.text(
        List.of("1%", "0.01", ".5 %"), text -> assertThat(Share.parse(text)).isBetween(0.0, 1.0));
  }

  @Test
  void namesAndPasswords() {
    new Fuzz(2, 2000)
        .text(
            List.of(
                "Store ID",
                " (Año) fiscal. ",
                "jdbc:x://ann:secret@db/shop?password=other&a=1",
                "jdbc:oracle:thin:ann/secret@db"),
            text -> {
              assertThat(Names.normalize(text)).doesNotContain(" ", ".");
              assertThat(Names.suggest(text, List.of("store_id", "sku"))).isNotEmpty();
              // A URL is the user's own setting, and short.
              String url = text.substring(0, Math.min(text.length(), 4096));
              assertThat(Passwords.hideThoseOf(url, url)).isNotNull();
            });
  }

  @Test
  void theNearestNameIsSuggestedOnlyIfItIsNear() {
    List<String> valid = List.of("sku", "store_ids", "store_id");

    assertThat(Names.suggest("Stor ID", valid)).isEqualTo("Did you mean store_id?");
    assertThat(Names.suggest("city", valid)).isEqualTo("Choose from: sku, store_ids, store_id.");
    assertThat(Names.suggest("city", List.of())).isEqualTo("There is none to choose from.");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "jdbc:x://db?password=%s&a=1",
        "jdbc:x://ann:%s@db/shop",
        "jdbc:oracle:thin:ann/%s@db"
      })
  void aPasswordIsHiddenInTheUrlAndOnItsOwn(String template) {
    String url = template.replace("%s", "secret");

    assertThat(Passwords.hideThoseOf(url, url + " refused secret"))
        .isEqualTo(template.replace("%s", "***") + " refused ***");
  }

  @Test
  void aLongRunOfSpacesOrDigitsTakesLinearTime() {
    String spaces = " ".repeat(100_000);
    assertTimeoutPreemptively(
        Duration.ofSeconds(3),
        () -> {
          assertThat(Names.normalize(spaces + "A" + spaces + "b" + spaces)).isEqualTo("a_b");
          assertThatThrownBy(() -> Share.parse("1".repeat(100_000) + spaces + "x"))
              .hasMessageContaining("is not a share");
        });
  }
}
