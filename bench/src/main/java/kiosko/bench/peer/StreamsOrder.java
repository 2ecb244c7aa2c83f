package kiosko.bench.peer;

import com.google.common.primitives.Longs;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.BinaryEncoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;

/**
 * An order in the Kafka Streams job, read and written with no reflection, as generated Avro classes
 * would be.
 */
public record StreamsOrder(
    String id,
    int franchise,
    String store,
    String product,
    int quantity,
    double price,
    long time,
    List<String> joined) {
  public static StreamsOrder decode(byte[] bytes) {
    BinaryDecoder in = DecoderFactory.get().binaryDecoder(bytes, null);
    try {
      return new StreamsOrder(
          in.readString(),
          in.readInt(),
          in.readString(),
          in.readString(),
          in.readInt(),
          in.readDouble(),
          in.readLong(),
          List.of());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public static long revenueMicrosIn(byte[] enriched) {
    return ByteBuffer.wrap(enriched).getLong(enriched.length - Long.BYTES);
  }

  StreamsOrder with(String dimensionRow) {
    return new StreamsOrder(
        id,
        franchise,
        store,
        product,
        quantity,
        price,
        time,
        joined.isEmpty() ? List.of(dimensionRow) : List.of(joined.get(0), dimensionRow));
  }

  /** The fields, then the dimensions' rows, then the revenue. */
  byte[] encodeEnriched() {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream(128);
    BinaryEncoder out = EncoderFactory.get().directBinaryEncoder(bytes, null);
    try {
      writeFields(out);
      for (String row : joined) {
        out.writeString(row);
      }
      out.writeFixed(Longs.toByteArray(quantity * Math.round(price * 1e6)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  public void writeFields(BinaryEncoder out) throws IOException {
    out.writeString(id);
    out.writeInt(franchise);
    out.writeString(store);
    out.writeString(product);
    out.writeInt(quantity);
    out.writeDouble(price);
    out.writeLong(time);
  }
}
