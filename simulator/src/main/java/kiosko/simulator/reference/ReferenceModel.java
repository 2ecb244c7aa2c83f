package kiosko.simulator.reference;

import static java.util.stream.Collectors.joining;

import java.io.Serializable;
import java.util.List;
import java.util.Optional;
import kiosko.core.kafka.KafkaConnection;
import kiosko.schemas.registry.SchemaRegistry;
import kiosko.schemas.value.Field;
import kiosko.spark.row.SparkTypes;
import kiosko.tables.snapshot.DimensionSnapshot;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.jspecify.annotations.Nullable;

/**
 * One snapshot, ready for the tasks that recompute rows under it. Each executor builds its lookups
 * once.
 */
public final class ReferenceModel implements Serializable {
  private final DimensionSnapshot snapshot;
  private final @Nullable SchemaRegistry registry;
  private transient @Nullable List<ReferenceJoin> lookups;

  public ReferenceModel(DimensionSnapshot snapshot, KafkaConnection kafka, String topic) {
    this.snapshot = snapshot;
    this.registry =
        SchemaRegistry.of(snapshot.pipeline(), topic, kafka.clientProperties()).orElse(null);
  }

  public DimensionSnapshot snapshot() {
    return snapshot;
  }

  public ReferenceDecoder newDecoder() {
    return new ReferenceDecoder(snapshot.pipeline(), registry);
  }

  /** Empty unless an earlier release made this snapshot's rows. Each is for one thread. */
  public Optional<CorrectedRules> newCorrectedRules() {
    return snapshot.isLegacy()
        ? Optional.of(new CorrectedRules(snapshot.pipeline(), registry))
        : Optional.empty();
  }

  public synchronized List<ReferenceJoin> lookups() {
    if (lookups == null) {
      lookups = ReferenceJoin.allOf(snapshot.loaded());
    }
    return lookups;
  }

  /** The order's id as people read it. */
  public String idOf(@Nullable Object[] order) {
    List<Field> fields = snapshot.pipeline().fields();
    InternalRow row = new GenericInternalRow(order);
    return snapshot.pipeline().idFields().stream()
        .map(field -> SparkTypes.text(row, fields.indexOf(field), field.type()))
        .collect(joining("|"));
  }
}
