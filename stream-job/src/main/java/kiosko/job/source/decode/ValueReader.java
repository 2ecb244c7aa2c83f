package kiosko.job.source.decode;

import static java.util.Objects.requireNonNull;

import java.util.function.IntFunction;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.registry.SchemaRegistry;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.wire.AvroResolution;
import kiosko.schemas.wire.Framing;
import kiosko.spark.row.RowConversion;
import org.jspecify.annotations.Nullable;

/** Fills a row with a record's unconverted values, or throws {@link BadValueException}. */
interface ValueReader {
  void read(byte[] value, @Nullable Object[] row);

  static ValueReader of(
      Pipeline pipeline, RowConversion conversion, @Nullable SchemaRegistry registry) {
    return switch (pipeline.wireFormat()) {
      case JSON -> new JsonReader(pipeline.fields());
      case AVRO -> plainAvro(pipeline, conversion);
      case CONFLUENT -> confluent(pipeline, requireNonNull(registry));
    };
  }

  private static ValueReader plainAvro(Pipeline pipeline, RowConversion conversion) {
    AvroReader reader =
        new AvroReader(
            AvroResolution.bind(requireNonNull(pipeline.avroSchema()), pipeline.fields()));
    return (value, row) -> {
      reader.read(value, 0, row);
      // A registry's header can be read as a few small numbers, which shifts every value after it.
      if (Framing.mayBeFramed(value) && readsPastHeader(reader, conversion, value, row.length)) {
        throw new BadValueException("the record also reads as an order behind a five-byte header");
      }
    };
  }

  private static boolean readsPastHeader(
      AvroReader reader, RowConversion conversion, byte[] value, int width) {
    try {
      @Nullable Object[] row = new Object[width];
      reader.read(value, Framing.CONFLUENT_HEADER, row);
      conversion.applyTo(row);
      return true;
    } catch (BadValueException e) {
      return false;
    }
  }

  private static ValueReader confluent(Pipeline pipeline, SchemaRegistry registry) {
    IntFunction<AvroReader> readers =
        registry.byId(writer -> new AvroReader(AvroResolution.bind(writer, pipeline)));
    return (value, row) ->
        readers.apply(Framing.schemaId(value)).read(value, Framing.CONFLUENT_HEADER, row);
  }
}
