package kiosko.producer.generate;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.io.Serializable;
import java.util.List;
import kiosko.core.failure.RefusedException;
import kiosko.core.failure.Setting;
import kiosko.producer.rate.RateProfile;
import kiosko.schemas.avro.AvroSchemas;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.pipeline.Pipeline.WireFormat;
import kiosko.schemas.pipeline.PipelineFile;
import kiosko.schemas.registry.SchemaRegistry;
import kiosko.schemas.value.Field;
import org.apache.avro.Schema;
import org.apache.avro.SchemaNormalization;
import org.jspecify.annotations.Nullable;

/**
 * All that generated records depend on. It is stored with the producer's position, so that the
 * audit can generate them again.
 *
 * @param schemaId the registry's id for the order schema, where the format is {@code confluent}
 * @param clock ties event time to the clock; if it is empty, times span one fixed week
 */
public record DataSet(
    long seed,
    @JsonProperty("world") Catalog catalog,
    Dirt dirt,
    WireFormat wireFormat,
    int schemaId,
    List<ClockAnchor> clock,
    Kind kind)
    implements Serializable {
  /** What the orders look like. */
  public enum Kind {
    /** One product each, which never change. */
    KIOSKO,
    /** JSON with items, changes and voids, among other events. */
    WEBSHOP;

    /** The built-in pipeline that reads them. */
    public PipelineFile pipeline() {
      PipelineFile own = PipelineFile.builtIn();
      return this == KIOSKO ? own : PipelineFile.load(own.file().resolveSibling("webshop.yaml"));
    }
  }

  /** From this order on, event time is when the rate profile makes each order due. */
  public record ClockAnchor(
      long firstOrder, long epochMillis, @JsonProperty("pace") RateProfile rateProfile)
      implements Serializable {}

  public static DataSet of(long seed, Catalog catalog, Dirt dirt) {
    return of(Kind.KIOSKO, seed, catalog, dirt);
  }

  public static DataSet of(Kind kind, long seed, Catalog catalog, Dirt dirt) {
    return new DataSet(
        seed,
        catalog,
        dirt,
        kind == Kind.KIOSKO ? WireFormat.AVRO : WireFormat.JSON,
        0,
        List.of(),
        kind);
  }

  /** Whether that pipeline is meant for these orders. */
  public boolean fits(Pipeline pipeline) {
    if (kind == Kind.WEBSHOP) {
      return true;
    }
    Schema schema = requireNonNull(PipelineFile.builtIn().pipeline().avroSchema());
    List<String> generated = Field.names(AvroSchemas.fieldsOf(schema));
    return pipeline.wireFormat() == WireFormat.AVRO
        ? SchemaNormalization.parsingFingerprint64(schema)
            == SchemaNormalization.parsingFingerprint64(requireNonNull(pipeline.avroSchema()))
        : pipeline.fields().stream()
            .allMatch(
                field ->
                    field.nullable() || !field.isInValue() || generated.contains(field.flatName()));
  }

  /** The same orders, in the format of a pipeline that they {@link #fits fit}. */
  public DataSet writtenFor(Pipeline pipeline, @Nullable SchemaRegistry registry) {
    if (kind == Kind.WEBSHOP) {
      if (pipeline.wireFormat() != WireFormat.JSON) {
        throw new RefusedException(
            "%s webshop is JSON, and %s has another format.",
            Setting.DATA_SET, pipeline.source().fileName());
      }
      return this;
    }
    Schema schema = requireNonNull(PipelineFile.builtIn().pipeline().avroSchema());

    int id =
        registry == null || pipeline.wireFormat() != WireFormat.CONFLUENT
            ? 0
            : registry.register(schema);
    return new DataSet(seed, catalog, dirt, pipeline.wireFormat(), id, clock, kind);
  }

  public DataSet withClock(List<ClockAnchor> anchors) {
    return new DataSet(seed, catalog, dirt, wireFormat, schemaId, anchors, kind);
  }
}
