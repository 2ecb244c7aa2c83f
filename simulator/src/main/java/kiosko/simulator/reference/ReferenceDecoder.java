package kiosko.simulator.reference;

import static java.util.Objects.requireNonNull;

import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.registry.SchemaRegistry;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.wire.AvroResolution;
import kiosko.schemas.wire.Framing;
import kiosko.schemas.wire.JsonTree;
import kiosko.spark.row.RowConversion;
import org.jspecify.annotations.Nullable;

/**
 * The audit's own reading of a record. It must agree with the job's on what is an order. Not
 * thread-safe.
 */
public final class ReferenceDecoder {
  private final RowConversion conversion;
  private final Function<byte[], @Nullable Object[]> reader;

  public ReferenceDecoder(Pipeline pipeline, @Nullable SchemaRegistry registry) {
    this.conversion = new RowConversion(pipeline);
    this.reader =
        switch (pipeline.wireFormat()) {
          case JSON -> new JsonTree(pipeline.fields())::values;
          case AVRO -> plainAvro(pipeline, conversion);
          case CONFLUENT -> confluent(pipeline, requireNonNull(registry));
        };
  }

  /** The order's fields as Spark's rows hold them, or null if the record is malformed. */
  public @Nullable Object @Nullable [] decode(byte @Nullable [] value) {
    try {
      return require(value);
    } catch (BadValueException e) {
      return null;
    }
  }

  /** As {@link #decode}, but throws {@link BadValueException} with the reason. */
  @Nullable Object[] require(byte @Nullable [] value) {
    @Nullable Object[] values = reader.apply(Framing.requirePayload(value));
    conversion.applyTo(values);
    return values;
  }

  private static Function<byte[], @Nullable Object[]> plainAvro(
      Pipeline pipeline, RowConversion conversion) {
    AvroWalker walker =
        new AvroWalker(
            AvroResolution.bind(requireNonNull(pipeline.avroSchema()), pipeline.fields()),
            pipeline.fields().size());
    Predicate<byte[]> readsPastHeader =
        payload -> {
          try {
            conversion.applyTo(walker.values(payload, Framing.CONFLUENT_HEADER));
            return true;
          } catch (BadValueException e) {
            return false;
          }
        };
    return payload -> {
      if (Framing.mayBeFramed(payload) && readsPastHeader.test(payload)) {
        throw new BadValueException("it has a registry's header");
      }
      return walker.values(payload, 0);
    };
  }

  private static Function<byte[], @Nullable Object[]> confluent(
      Pipeline pipeline, SchemaRegistry registry) {
    IntFunction<AvroWalker> walkers =
        registry.byId(
            writer ->
                new AvroWalker(AvroResolution.bind(writer, pipeline), pipeline.fields().size()));
    return payload ->
        walkers.apply(Framing.schemaId(payload)).values(payload, Framing.CONFLUENT_HEADER);
  }
}
