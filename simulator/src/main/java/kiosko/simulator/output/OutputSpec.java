package kiosko.simulator.output;

import java.net.URI;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import kiosko.schemas.pipeline.Pipeline.WireFormat;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Where an external job writes, and how to find an order's id there.
 *
 * @param target a topic's name, or an absolute path
 * @param encoding of a topic's records; null is the input's
 * @param schema of plain Avro records; null if they start with the input's fields
 * @param registry for {@code confluent}; null is the pipeline's
 * @param idFields one for each field of the pipeline's id; empty if they are named the same
 * @param allowed what the user lets pass
 */
public record OutputSpec(
    Kind kind,
    String target,
    @Nullable WireFormat encoding,
    @Nullable Schema schema,
    @Nullable URI registry,
    List<String> idFields,
    Set<Allowance> allowed) {

  /** What holds the output. */
  public enum Kind {
    TOPIC,
    DELTA,
    PARQUET
  }

  @Override
  public String toString() {
    return kind.name().toLowerCase(Locale.ROOT) + ":" + target;
  }
}
