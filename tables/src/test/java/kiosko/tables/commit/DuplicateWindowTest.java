package kiosko.tables.commit;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import kiosko.tables.commit.DuplicateWindow.Size;
import org.junit.jupiter.api.Test;

class DuplicateWindowTest {
  @Test
  void theSizesOfAWindowStayFewAndNeverExcuseARepeatThatHadNoWindow() {
    DuplicateWindow window =
        DuplicateWindow.empty(List.of(new Size(0, 7, false)))
            .resized(new Size(30, DuplicateWindow.UNLIMITED, false));
    for (long sequence = 31; sequence <= 100; sequence++) {
      window = window.resized(new Size(sequence, 1000 + sequence, true));
    }

    assertThat(window.sizes()).hasSize(16);
    assertThat(window.sizeAt(30)).isEqualTo(new Size(30, DuplicateWindow.UNLIMITED, false));
    assertThat(window.sizeAt(31)).isEqualTo(new Size(31, 1031, true));
    assertThat(window.sizeAt(95)).isEqualTo(new Size(95, 1095, true));
  }
}
