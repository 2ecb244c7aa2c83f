package kiosko.job.source.decode;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.function.IntFunction;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.registry.SchemaRegistry;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.wire.AvroBinding;
import kiosko.schemas.wire.AvroResolution;
import kiosko.schemas.wire.Framing;
import kiosko.schemas.wire.JsonReader;
import kiosko.spark.row.RowConversion;
import org.jspecify.annotations.Nullable;

/** Fills a row with a record's unconverted values, or throws {@link BadValueException}. */
interface ValueReader {
  /** The record lies between {@code start} and {@code end}. */
  void read(byte[] bytes, int start, int end, @Nullable Object[] row);

  static ValueReader of(
      Pipeline pipeline, List<FieldColumn> columns, @Nullable SchemaRegistry registry) {
    return switch (pipeline.wireFormat()) {
      case JSON -> new JsonReader(pipeline.fields(), columns)::read;
      case AVRO -> plainAvro(pipeline, columns);
      case CONFLUENT -> confluent(pipeline, columns, requireNonNull(registry));
    };
  }

  private static ValueReader plainAvro(Pipeline pipeline, List<FieldColumn> columns) {
    AvroBinding binding =
        AvroResolution.bind(requireNonNull(pipeline.avroSchema()), pipeline.fields());
    AvroReader reader = new AvroReader(binding, columns);
    AvroReader trial = new AvroReader(binding, List.of());
    RowConversion conversion = new RowConversion(pipeline);
    return (bytes, start, end, row) -> {
      reader.read(bytes, start, end, row);
      // A registry's header can be read as a few small numbers, which shifts every value after it.
      if (Framing.mayBeFramed(bytes, start, end)) {
        try {
          @Nullable Object[] shifted = new Object[row.length];
          trial.read(bytes, start + Framing.CONFLUENT_HEADER, end, shifted);
          conversion.applyTo(shifted);
        } catch (BadValueException notAnOrder) {
          return;
        }
        throw new BadValueException("the record also reads as an order behind a five-byte header");
      }
    };
  }

  private static ValueReader confluent(
      Pipeline pipeline, List<FieldColumn> columns, SchemaRegistry registry) {
    IntFunction<AvroReader> readers =
        registry.byId(writer -> new AvroReader(AvroResolution.bind(writer, pipeline), columns));
    return (bytes, start, end, row) ->
        readers
            .apply(Framing.schemaId(bytes, start, end))
            .read(bytes, start + Framing.CONFLUENT_HEADER, end, row);
  }
}
