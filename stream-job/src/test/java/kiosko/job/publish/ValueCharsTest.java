package kiosko.job.publish;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.math.LongMath;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Random;
import kiosko.core.text.Text;
import org.junit.jupiter.api.Test;

class ValueCharsTest {
  private final Random random = new Random(1);
  private final ValueChars value = new ValueChars();

  @Test
  void spellsADecimalAsTheRestOfKioskoDoes() {
    for (int i = 0; i < 50_000; i++) {
      long unscaled = anyOfUpTo18Digits();
      int scale = random.nextInt(19);
      assertThat(new String(value.chars(), 0, value.decimal(unscaled, scale)))
          .isEqualTo(Text.plain(BigDecimal.valueOf(unscaled, scale)));
    }
  }

  @Test
  void spellsATimeAsInstantDoes() {
    for (int i = 0; i < 50_000; i++) {
      long micros = anyOfUpTo18Digits();
      assertThat(new String(value.chars(), 0, value.time(micros)))
          .isEqualTo(Instant.EPOCH.plus(micros, ChronoUnit.MICROS).toString());
    }
  }

  /** Of either sign, and often with zeros at the end. */
  private long anyOfUpTo18Digits() {
    int digits = random.nextInt(19);
    long round = LongMath.pow(10, random.nextInt(digits + 1));
    return random.nextLong() % LongMath.pow(10, digits) / round * round;
  }
}
