package kiosko.schemas.wire;

import com.google.common.primitives.Ints;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.Map;
import java.util.stream.Stream;
import kiosko.core.Limits;
import kiosko.schemas.pipeline.Envelope;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.pipeline.Pipeline.WireFormat;
import kiosko.schemas.value.BadValueException;
import org.jspecify.annotations.Nullable;

/** What surrounds the fields of a record. The format is declared; it is guessed only for advice. */
public final class Framing {
  /** Confluent's header: a zero byte, then the writer schema's id in four bytes. */
  public static final int CONFLUENT_HEADER = 5;

  private static final String COMPRESSED =
      "-compressed. Send it uncompressed, and let the producer's compression.type compress it";

  /** Advice on a file or a compressed value, by its first bytes in hex. */
  private static final Map<String, String> WRAPPED =
      Map.of(
          "4f626a01", "a whole Avro file: send one order a record",
          "1f8b08", "it is gzip" + COMPRESSED,
          "28b52ffd", "it is zstd" + COMPRESSED,
          "04224d18", "it is LZ4" + COMPRESSED,
          "789c", "it is zlib" + COMPRESSED,
          "82534e41505059", "it is Snappy" + COMPRESSED,
          "ff060000734e61", "it is Snappy" + COMPRESSED);

  private Framing() {}

  /** The bytes of a value that exists and is within the size limit. */
  public static byte[] requirePayload(byte @Nullable [] value) {
    return requirePayload(value == null ? null : ByteBuffer.wrap(value)).array();
  }

  public static ByteBuffer requirePayload(@Nullable ByteBuffer value) {
    if (value == null) {
      throw new BadValueException("the record has no value (a tombstone)");
    }
    if (!value.hasRemaining()) {
      throw new BadValueException("the record is empty");
    }
    if (value.remaining() > Limits.MAX_RECORD_BYTES) {
      throw new BadValueException(
          "the record has %,d bytes, past the limit of %,d",
          value.remaining(), Limits.MAX_RECORD_BYTES);
    }
    return value;
  }

  /** Of the value that lies between {@code start} and {@code end}. */
  public static int schemaId(byte[] bytes, int start, int end) {
    if (!hasConfluentHeader(bytes, start, end)) {
      throw new BadValueException("the record does not start with a zero byte and a schema id");
    }
    return Ints.fromBytes(bytes[start + 1], bytes[start + 2], bytes[start + 3], bytes[start + 4]);
  }

  /** Whether the value may start with Confluent's header. Likely schema ids start with a zero. */
  public static boolean mayBeFramed(byte[] bytes, int start, int end) {
    return end - start > CONFLUENT_HEADER && bytes[start] == 0 && bytes[start + 1] == 0;
  }

  public static byte[] confluentHeader(int schemaId) {
    return ByteBuffer.allocate(CONFLUENT_HEADER).put((byte) 0).putInt(schemaId).array();
  }

  /** What to append to the reason why a record is malformed; empty if there is no advice. */
  public static String advice(byte @Nullable [] value, WireFormat declared) {
    return advice(value, declared, "set format:");
  }

  /** The same, with advice on a wrapper that the pipeline does not look into. */
  public static String advice(byte @Nullable [] value, Pipeline pipeline) {
    if (value != null
        && value.length > 0
        && value[0] == '{'
        && pipeline.wireFormat() == WireFormat.JSON
        && !pipeline.shape().envelope()
        && Envelope.isOverlookedBy(pipeline.fields())) {
      String json = new String(value, StandardCharsets.ISO_8859_1);
      boolean readsPayload =
          pipeline.fields().stream().anyMatch(field -> field.path().indexOf("payload") == 0);
      if (Stream.of(Envelope.BEFORE, Envelope.AFTER, Envelope.OPERATION)
              .allMatch(name -> json.contains('"' + name + '"'))
          && !readsPayload) {
        return ". " + Envelope.ADVICE;
      }
      if (json.startsWith("{\"schema\"") && json.contains("\"payload\"") && !readsPayload) {
        return ". It looks like Kafka Connect's wrapper: start each from with payload, as in from: payload.id";
      }
    }
    return advice(value, pipeline.wireFormat());
  }

  /** {@code howToSet} comes before the name of the likely format. */
  public static String advice(byte @Nullable [] value, WireFormat declared, String howToSet) {
    if (value == null || value.length == 0) {
      return "";
    }
    String start = HexFormat.of().formatHex(value, 0, Math.min(value.length, 8));
    for (Map.Entry<String, String> wrapped : WRAPPED.entrySet()) {
      if (start.startsWith(wrapped.getKey())) {
        return ". It looks like " + wrapped.getValue();
      }
    }
    WireFormat likely = likelyFormat(value, declared);
    return likely == declared
        ? ""
        : switch (likely) {
          case JSON -> ". It looks like JSON: " + howToSet + " json";
          case CONFLUENT ->
              ". It looks like it has a schema registry's header: " + howToSet + " confluent";
          case AVRO -> ". It may be plain Avro: " + howToSet + " avro";
        };
  }

  private static WireFormat likelyFormat(byte[] value, WireFormat declared) {
    String start = new String(value, 0, Math.min(value.length, 200), StandardCharsets.ISO_8859_1);
    // Perhaps after a byte-order mark.
    if (start.matches("(?s)(\u00EF\u00BB\u00BF)?\\s*(\\{|\\[\\s*\\{).*")) {
      return WireFormat.JSON;
    }
    if (hasConfluentHeader(value, 0, value.length)) {
      return WireFormat.CONFLUENT;
    }
    return start.chars().anyMatch(unit -> unit < '\t' || unit > '~') ? WireFormat.AVRO : declared;
  }

  private static boolean hasConfluentHeader(byte[] bytes, int start, int end) {
    return end - start >= CONFLUENT_HEADER && bytes[start] == 0;
  }
}
