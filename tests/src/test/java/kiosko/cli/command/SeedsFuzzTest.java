package kiosko.cli.command;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import kiosko.tests.fixture.Fuzz;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

class SeedsFuzzTest {
  @Test
  void damagedSeedsAreReadOrRefused() {
    new Fuzz(1, 3000, CommandLine.TypeConversionException.class)
        .text(
            List.of("1..20", "3,7, 10..12", "999999999999999990..999999999999999999"),
            text -> assertThat(new Seeds.Converter().convert(text).all()).hasSizeBetween(1, 1000));
  }
}
