package kiosko.schemas.wire;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.IntFunction;
import kiosko.schemas.value.Field;
import org.jspecify.annotations.Nullable;

/**
 * Fills a row of nulls with the unconverted values of a key or a value, or throws {@link
 * BadValueException}.
 */
public interface PayloadReader {
  /** The payload lies between {@code start} and {@code end}. */
  void read(byte[] bytes, int start, int end, @Nullable Object[] row);

  /** The buffer is on the heap. */
  default void read(ByteBuffer payload, @Nullable Object[] row) {
    int start = payload.arrayOffset() + payload.position();
    read(payload.array(), start, start + payload.remaining(), row);
  }

  /** For payloads behind a registry's header, each read by the reader of its schema's id. */
  static PayloadReader framed(IntFunction<PayloadReader> byId) {
    return (bytes, start, end, row) ->
        byId.apply(Framing.schemaId(bytes, start, end))
            .read(bytes, start + Framing.CONFLUENT_HEADER, end, row);
  }

  /**
   * The job's readers, or the audit's. One that is {@code direct} may store a value itself, or give
   * it in a class of its own; any other gives plain Java values.
   */
  interface Factory {
    /** Readers that only ever give plain values. */
    Factory PLAIN =
        new Factory() {
          @Override
          public PayloadReader json(List<Field> fields, boolean direct) {
            return new JsonReader(fields);
          }

          @Override
          public PayloadReader avro(AvroBinding binding, int width, boolean direct) {
            return new AvroWalker(binding, width);
          }
        };

    PayloadReader json(List<Field> fields, boolean direct);

    /** {@code width} is the number of fields that were bound. */
    PayloadReader avro(AvroBinding binding, int width, boolean direct);
  }
}
