package kiosko.job.decode;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.wire.Framing;
import kiosko.schemas.wire.SchemaRegistry;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** Fills a row from a record's value in one wire format, or throws {@link BadValueException}. */
interface ValueReader {
  void read(byte[] value, @Nullable Object[] row);

  static ValueReader of(Pipeline pipeline, List<Slot> slots, @Nullable SchemaRegistry registry) {
    return switch (pipeline.wireFormat()) {
      case JSON -> new JsonReader(slots);
      case AVRO -> plainAvro(requireNonNull(pipeline.avroSchema()), slots);
      case CONFLUENT ->
          confluent(requireNonNull(pipeline.avroSchema()), slots, requireNonNull(registry));
    };
  }

  private static ValueReader plainAvro(Schema schema, List<Slot> slots) {
    AvroReader reader = new AvroReader(schema, schema, slots);
    return (value, row) -> {
      reader.read(value, 0, row);
      // A registry's header can pass for a few small numbers, and shift every value after it.
      if (Framing.mayBeFramed(value) && readsPastHeader(reader, value, row.length)) {
        throw new BadValueException("the record also reads as an order behind a five-byte header");
      }
    };
  }

  private static boolean readsPastHeader(AvroReader reader, byte[] value, int width) {
    try {
      reader.read(value, Framing.CONFLUENT_HEADER, new Object[width]);
      return true;
    } catch (BadValueException e) {
      return false;
    }
  }

  private static ValueReader confluent(Schema schema, List<Slot> slots, SchemaRegistry registry) {
    Map<Integer, Optional<AvroReader>> readers = new HashMap<>();
    return (value, row) -> {
      int id = Framing.schemaId(value);
      readers
          .computeIfAbsent(
              id,
              unused -> registry.schema(id).map(writer -> new AvroReader(writer, schema, slots)))
          .orElseThrow(() -> new BadValueException(SchemaRegistry.UNKNOWN_ID + id))
          .read(value, Framing.CONFLUENT_HEADER, row);
    };
  }
}
