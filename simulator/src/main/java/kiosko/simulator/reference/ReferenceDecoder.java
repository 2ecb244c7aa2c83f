package kiosko.simulator.reference;

import static java.util.Objects.requireNonNull;

import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntFunction;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.registry.SchemaRegistry;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.wire.AvroBinding;
import kiosko.schemas.wire.AvroResolution;
import kiosko.schemas.wire.Framing;
import kiosko.schemas.wire.JsonTree;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Decodes a record independently of the job. The two must agree on which records are malformed. Not
 * thread-safe.
 */
public final class ReferenceDecoder {
  private final Pipeline pipeline;
  private final ValueForm form;
  private final Consumer<@Nullable Object[]> converter;
  private final Function<byte[], @Nullable Object[]> reader;

  public ReferenceDecoder(Pipeline pipeline, @Nullable SchemaRegistry registry, ValueForm form) {
    this.pipeline = pipeline;
    this.form = form;
    this.converter = form.converter(pipeline);
    this.reader =
        switch (pipeline.wireFormat()) {
          case JSON -> new JsonTree(pipeline.fields())::values;
          case AVRO -> plainAvro(requireNonNull(pipeline.avroSchema()));
          case CONFLUENT -> confluent(requireNonNull(registry));
        };
  }

  /** The order's fields, or null if the record is malformed. */
  public @Nullable Object @Nullable [] decode(byte @Nullable [] value) {
    try {
      return require(value);
    } catch (BadValueException e) {
      return null;
    }
  }

  /** As {@link #decode}, but throws {@link BadValueException} with the reason. */
  public @Nullable Object[] require(byte @Nullable [] value) {
    @Nullable Object[] values = reader.apply(Framing.requirePayload(value));
    converter.accept(values);
    return values;
  }

  private Function<byte[], @Nullable Object[]> plainAvro(Schema schema) {
    AvroWalker walker = walker(AvroResolution.bind(schema, pipeline.fields()));
    return payload -> {
      if (Framing.mayBeFramed(payload, 0, payload.length) && isOrderAfterHeader(walker, payload)) {
        throw new BadValueException("it has a registry's header");
      }
      return walker.values(payload, 0, false);
    };
  }

  private boolean isOrderAfterHeader(AvroWalker walker, byte[] payload) {
    try {
      converter.accept(walker.values(payload, Framing.CONFLUENT_HEADER, false));
      return true;
    } catch (BadValueException e) {
      return false;
    }
  }

  private Function<byte[], @Nullable Object[]> confluent(SchemaRegistry registry) {
    IntFunction<AvroWalker> walkers =
        registry.byId(writer -> walker(AvroResolution.bind(writer, pipeline)));
    return payload ->
        walkers
            .apply(Framing.schemaId(payload, 0, payload.length))
            .values(payload, Framing.CONFLUENT_HEADER, false);
  }

  private AvroWalker walker(AvroBinding binding) {
    return new AvroWalker(binding, pipeline.fields().size(), form);
  }
}
