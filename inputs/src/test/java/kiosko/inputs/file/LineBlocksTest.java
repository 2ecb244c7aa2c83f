package kiosko.inputs.file;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import kiosko.core.Limits;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.apache.commons.io.input.NullInputStream;
import org.junit.jupiter.api.Test;

class LineBlocksTest {
  @Property(seed = "1", tries = 200)
  void itSplitsAsJavaDoesWhereverABlockEnds(@ForAll long seed) throws IOException {
    Random random = new Random(seed);
    StringBuilder text = new StringBuilder(random.nextBoolean() ? "\n" : "");
    text.append("x".repeat(random.nextInt(3) * (LineBlocks.BLOCK_BYTES - 4)));
    random.ints(random.nextInt(16), 0, 3).forEach(i -> text.append("\r\né".charAt(i)));
    LineBlocks blocks =
        new LineBlocks(new ByteArrayInputStream(text.toString().getBytes(ISO_8859_1)));

    List<String> lines = new ArrayList<>();
    for (List<byte[]> block = blocks.next(); !block.isEmpty(); block = blocks.next()) {
      block.forEach(line -> lines.add(new String(line, ISO_8859_1)));
    }

    assertThat(lines).isEqualTo(text.toString().lines().toList());
  }

  @Test
  void anEndlessLineIsNotReadToItsEnd() throws IOException {
    LineBlocks blocks = new LineBlocks(new NullInputStream(Long.MAX_VALUE));

    assertThat(blocks.next().get(0).length).isGreaterThan(Limits.MAX_RECORD_BYTES);
  }

  @Test
  void blocksAreSmallAgainAfterALongLine() throws IOException {
    String text =
        "x".repeat(3 * LineBlocks.BLOCK_BYTES) + "\n" + ("y".repeat(1023) + "\n").repeat(8192);
    LineBlocks blocks = new LineBlocks(new ByteArrayInputStream(text.getBytes(ISO_8859_1)));

    assertThat(blocks.next().get(0)).hasSize(3 * LineBlocks.BLOCK_BYTES);
    assertThat(blocks.next()).hasSizeBetween(1, LineBlocks.BLOCK_BYTES / 1024);
  }
}
