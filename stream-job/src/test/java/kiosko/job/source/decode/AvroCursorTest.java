package kiosko.job.source.decode;

import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.time.Duration;
import kiosko.core.Limits;
import org.apache.avro.Schema;
import org.apache.avro.io.BinaryEncoder;
import org.apache.avro.io.EncoderFactory;
import org.junit.jupiter.api.Test;

class AvroCursorTest {
  @Test
  void itemsThatTakeNoBytesAreSkippedInLinearTime() throws IOException {
    // Each block takes at most four bytes, and declares about as many items as bytes are left.
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    BinaryEncoder avro = EncoderFactory.get().directBinaryEncoder(bytes, null);
    for (int count = Limits.MAX_RECORD_BYTES / 4; count >= 0; count--) {
      avro.writeLong(count);
    }
    Schema array = Schema.createArray(Schema.create(Schema.Type.NULL));
    AvroCursor cursor = new AvroCursor(bytes.toByteArray(), 0, bytes.size());

    assertTimeoutPreemptively(Duration.ofSeconds(10), () -> cursor.skip(array, 0));

    cursor.requireEnd();
  }
}
