package kiosko.tests.job;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.primitives.Bytes;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.IntStream;
import kiosko.job.source.decode.Chunk;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.registry.SchemaRegistry;
import kiosko.schemas.wire.RawRecord;

/** The job's decoder, for one record at a time, with the result that the audit's decoder has. */
final class JobDecoder {
  private final Chunk chunk;
  private final int fields;

  JobDecoder(Pipeline pipeline, SchemaRegistry registry) {
    this.chunk = new Chunk(pipeline, registry);
    this.fields = pipeline.fields().size();
  }

  /**
   * Null if it is malformed. The record lies amid other bytes, as in a fetch that is not
   * compressed.
   */
  Object[] decode(byte[] value) {
    ByteBuffer amid =
        ByteBuffer.wrap(Bytes.concat(new byte[] {0, 0, '{'}, value, new byte[] {2, '}'}))
            .slice(3, value.length);
    chunk.decode(List.of(new RawRecord(0, 0, 0, null, amid, List.of())));
    Object[] values =
        IntStream.range(0, fields).mapToObj(i -> chunk.columns().column(i).get(0)).toArray();
    if (chunk.problem(0) == null) {
      return values;
    }
    assertThat(values).containsOnlyNulls();
    return null;
  }
}
