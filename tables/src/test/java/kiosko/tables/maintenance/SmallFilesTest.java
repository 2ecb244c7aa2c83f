package kiosko.tables.maintenance;

import static kiosko.core.text.Text.format;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import kiosko.tables.delta.DataFile;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

class SmallFilesTest {
  @Property(tries = 20, seed = "9")
  void fewFilesStaySmallAndEachByteIsRewrittenFewTimes(
      @ForAll @IntRange(min = 12, max = 24) int sizeBits, @ForAll long seed) {
    Random random = new Random(seed);
    List<DataFile> small = new ArrayList<>();
    long written = 0;
    long rewritten = 0;
    for (int commit = 0; commit < 5000; commit++) {
      long bytes = 1L + random.nextInt(1 << sizeBits);
      small.add(new DataFile(format("%05d", commit), bytes, 1, null));
      written += bytes;
      List<DataFile> chosen = SmallFiles.toCompact(small);
      if (!chosen.isEmpty()) {
        long compacted = chosen.stream().mapToLong(DataFile::bytes).sum();
        assertThat(chosen).hasSizeGreaterThan(1);
        assertThat(compacted).isLessThanOrEqualTo(128L << 20);
        small.removeAll(chosen);
        small.add(new DataFile(format("%05d-merged", commit), compacted, 1, null));

        rewritten += compacted;
      }
      small.removeIf(file -> file.bytes() >= 4 << 20);
      assertThat(small).hasSizeLessThan(100);
    }
    assertThat(rewritten).isLessThan(4 * written);
  }
}
