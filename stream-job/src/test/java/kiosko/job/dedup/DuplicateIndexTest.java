package kiosko.job.dedup;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import kiosko.schemas.outcome.Reason;
import kiosko.tables.index.IdSet;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class DuplicateIndexTest {
  @Property(seed = "1", tries = 40)
  void itRemembersEachClaimButThoseOfAbandonedBatches(@ForAll long seed) {
    Random random = new Random(seed);
    IdSet ids = new IdSet(false);
    DuplicateIndex index = new DuplicateIndex(ids, false);
    Map<Integer, Integer> model = new HashMap<>();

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
        Integer earlier = model.putIfAbsent(id, content);
        expected.add(
            earlier == null ? null : earlier == content ? Reason.DUPLICATE : Reason.CONFLICT);
      }
      DedupResult results = index.classify(fingerprints);
      assertThat(IntStream.range(0, fingerprints.size()).mapToObj(results::of))
          .containsExactlyElementsOf(expected);

      assertThat(ids.size()).isEqualTo(model.size());
    }
  }

  /** Pairs of ids share their first 64 bits, so the last 32 must tell them apart. */
  private static void set(FingerprintBatch fingerprints, int order, int id, int content) {
    fingerprints.setId(order, new SplittableRandom(id / 2).nextLong(), id);
    fingerprints.setContent(order, 0, content);
  }
}
