package kiosko.job.dedup;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import kiosko.schemas.outcome.Reason;
import kiosko.tables.commit.DuplicateWindow;
import kiosko.tables.commit.DuplicateWindow.Size;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class DuplicateIndexTest {
  @Property(seed = "1", tries = 40)
  void itRemembersAtLeastTheWindowAndForgetsWholeCommitsAndAbandonedBatches(
      @ForAll long seed, @ForAll @IntRange(min = 1, max = 5000) int windowOrders) {
    Random random = new Random(seed);
    DuplicateWindow window = DuplicateWindow.empty(windowOrders);
    DuplicateIndex index = new DuplicateIndex(window, 0);
    record Claim(int content, long sequence) {}
    Map<Integer, Claim> model = new HashMap<>();
    long enrichedEver = 0;

    for (long sequence = 1; sequence <= 60; sequence++) {
      FingerprintBatch abandoned =
          new FingerprintBatch(FingerprintBatch.Rule.ONCE, 1, random.nextInt(2000));
      for (int i = 0; i < abandoned.size(); i++) {
        set(abandoned, i, random.nextInt(20_000), 7);
      }
      index.release(abandoned, index.classify(abandoned));

      FingerprintBatch fingerprints =
          new FingerprintBatch(FingerprintBatch.Rule.ONCE, 1, random.nextInt(600));
      List<Reason> expected = new ArrayList<>();
      for (int i = 0; i < fingerprints.size(); i++) {
        int id = random.nextInt(20_000);
        int content = random.nextInt(2) - 1;
        set(fingerprints, i, id, content);
        Claim earlier = model.putIfAbsent(id, new Claim(content, sequence));
        expected.add(
            earlier == null
                ? null
                : earlier.content() == content ? Reason.DUPLICATE : Reason.CONFLICT);
      }
      DedupResult results = index.classify(fingerprints);
      assertThat(IntStream.range(0, fingerprints.size()).mapToObj(results::of))
          .containsExactlyElementsOf(expected);

      long enriched = expected.stream().filter(Objects::isNull).count();
      enrichedEver += enriched;
      window = window.after(sequence, enriched);
      index.advanceTo(window);
      long oldest = window.generations().get(0).firstSequence();
      model.values().removeIf(claim -> claim.sequence() < oldest);
      assertThat(index.size())
          .isEqualTo(model.size())
          .isBetween(Math.min(enrichedEver, windowOrders), windowOrders * 9L / 8 + 600);
    }
  }

  @Property(seed = "1", tries = 40)
  void aFullDefaultWindowFitsItsHeap(@ForAll @IntRange(min = 512, max = 16_384) int megabytes) {
    IndexMemory memory = new IndexMemory((long) megabytes << 20);
    DuplicateWindow window = DuplicateWindow.empty(memory.defaultWindow(1));
    Random random = new Random(megabytes);

    for (long sequence = 1; sequence <= 500; sequence++) {
      window = window.after(sequence, 1_000_000 - random.nextInt(200_000));
      assertThat(window.remembered()).isLessThanOrEqualTo(memory.maxIds());
    }
  }

  @Test
  void theDefaultWindowIsWhatTheHeapHoldsUpToAHundredMillion() {
    assertThat(new IndexMemory(1830L << 20).defaultWindow(1)).isEqualTo(28_000_000);
    assertThat(new IndexMemory(5L << 30).defaultWindow(1)).isEqualTo(100_000_000);
  }

  @Test
  void theSizesOfAWindowStayFewAndNeverExcuseADefaultOne() {
    DuplicateWindow window = DuplicateWindow.empty(List.of(new Size(0, 7, false)));
    for (long sequence = 1; sequence <= 100; sequence++) {
      window = window.resized(new Size(sequence, 1000 + sequence, sequence > 30));
    }

    assertThat(window.sizes()).hasSize(16);
    assertThat(window.sizeAt(30).chosen()).isFalse();
    assertThat(window.sizeAt(31)).isEqualTo(new Size(31, 1031, true));
    assertThat(window.sizeAt(95)).isEqualTo(new Size(95, 1095, true));
  }

  @Test
  void anIdTakesUnderThirtyBytes() {
    DuplicateIndex index = new DuplicateIndex(DuplicateWindow.empty(1_000_000), 0);
    FingerprintBatch fingerprints = new FingerprintBatch(FingerprintBatch.Rule.ONCE, 1, 500_000);
    IntStream.range(0, 500_000).forEach(i -> set(fingerprints, i, 2 * i, 0));
    index.classify(fingerprints);

    assertThat(index.size()).isEqualTo(500_000);
    assertThat(index.bytes() / index.size()).isBetween(20L, 29L);
  }

  /** Pairs of ids share their first 64 bits, so the last 32 must tell them apart. */
  private static void set(FingerprintBatch fingerprints, int order, int id, int content) {
    fingerprints.setId(order, new SplittableRandom(id / 2).nextLong(), id);
    fingerprints.setContent(order, 0, content);
  }
}
