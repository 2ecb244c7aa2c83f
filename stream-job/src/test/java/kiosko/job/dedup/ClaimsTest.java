package kiosko.job.dedup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.ZoneOffset;
import kiosko.schemas.outcome.Reason;
import kiosko.spark.session.SparkSettings;
import kiosko.tables.index.IdSet;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class ClaimsTest {
  private final IdSet ids = new IdSet(false);
  private final DuplicateIndex index = new DuplicateIndex(ids, false);
  private final FingerprintBatch order = new FingerprintBatch(FingerprintBatch.Rule.ONCE, 1, 1);

  @BeforeAll
  static void startSpark() {
    SparkSettings.LOCAL.newSession(ZoneOffset.UTC);
  }

  @Test
  void aTaskThatRunsTwiceFailsTheBatchAndLosesNoOrder() {
    try (Claims claims = new Claims(index)) {
      assertThat(claims.client().claim(order).of(0)).isNull();
      assertThat(claims.client().claim(order).of(0)).isEqualTo(Reason.DUPLICATE);

      assertThatThrownBy(() -> claims.end(0)).hasMessageContaining("lost a task");
    }

    try (Claims claims = new Claims(index)) {
      assertThat(claims.client().claim(order).of(0)).isNull();
      claims.end(1);
      claims.keep();
    }
    assertThat(ids.size()).isEqualTo(1);
  }

  @Test
  void aTaskThatOutlivesItsBatchClaimsNothing() {
    try (Claims claims = new Claims(index)) {
      claims.end(0);

      assertThatThrownBy(() -> claims.client().claim(order))
          .hasRootCauseMessage("The batch has ended");
      assertThat(ids.size()).isZero();
    }
  }
}
