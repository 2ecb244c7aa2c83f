package kiosko.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import kiosko.cli.command.KioskoCommand;
import kiosko.core.failure.Setting;
import org.junit.jupiter.api.Test;

class FlagsTest {
  @Test
  void everySettingIsSpeltAsAnOptionThatSomeCommandHas() {
    List<String> options =
        KioskoCommand.parserFor().getSubcommands().values().stream()
            .flatMap(command -> command.getCommandSpec().optionsMap().keySet().stream())
            .toList();

    assertThat(Stream.of(Setting.values()).map(Setting::toString)).isNotEmpty().isSubsetOf(options);
  }
}
