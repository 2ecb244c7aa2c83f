package kiosko.audit.check;

import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import kiosko.audit.check.AuditInput.SnapshotModel;
import kiosko.core.text.Names;
import kiosko.schemas.avro.AvroSchemas;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.PathStep;
import kiosko.schemas.value.ValueType;
import kiosko.schemas.wire.RawRecord;
import kiosko.simulator.reference.ReferenceDecoder;
import kiosko.simulator.reference.ReferenceModel;
import kiosko.spark.row.SparkTypes;
import org.apache.avro.Schema;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/**
 * The ways in which the first release read a record differently. A row that it stored is {@code
 * legacy} if it differs only in those ways, and wrong otherwise. Not thread-safe.
 */
final class CorrectedRules {
  private final ReferenceDecoder decoder;
  private final ReferenceDecoder syntaxChecker;
  private final boolean[] corrected;
  private final boolean isAvro;

  private CorrectedRules(Pipeline pipeline, ReferenceModel reference) {
    this.isAvro = pipeline.wireFormat() == Pipeline.WireFormat.AVRO;
    this.decoder = reference.newDecoder();
    this.syntaxChecker = reference.newSyntaxChecker();
    List<List<PathStep>> paths = PathStep.pathsOf(pipeline.fields());
    this.corrected = new boolean[paths.size()];
    for (int i = 0; i < corrected.length; i++) {
      // With a registry, nothing recorded which schema an id meant, or which member a name did.
      corrected[i] =
          pipeline.wireFormat() == Pipeline.WireFormat.CONFLUENT
              || hasCorrectedZone(pipeline.fields().get(i))
              || paths.get(i).stream().anyMatch(step -> !step.taken().isEmpty())
              || isAmbiguousIn(pipeline.avroSchema(), paths.get(i));
    }
  }

  /** Null unless the first release made the snapshot's rows. */
  static @Nullable CorrectedRules of(SnapshotModel model) {
    return model.snapshot().isLegacy()
        ? new CorrectedRules(model.snapshot().pipeline(), model.reference())
        : null;
  }

  /** Hashes the order without the values that a corrected rule may have changed. */
  Block.Legacy legacyOf(long offset, @Nullable Object[] order) {
    @Nullable Object[] values = Arrays.copyOf(order, corrected.length);
    for (int i = 0; i < values.length; i++) {
      // The first release kept the noise digits of a float that was sent as a double.
      Object value =
          (isAvro && values[i] instanceof Decimal decimal)
              ? (Object) (double) decimal.toFloat()
              : values[i];
      values[i] = corrected[i] ? null : value;
    }
    return new Block.Legacy(RowHash.ofOrder(offset, values, values.length), null);
  }

  /** Why a record of well-formed JSON or Avro is malformed today; null for any other record. */
  @Nullable String refusal(RawRecord record) {
    try {
      ReferenceDecoder.Decoded unused = decoder.require(record);
      return null;
    } catch (BadValueException e) {
      return syntaxChecker.decode(record) == null ? null : e.detail();
    }
  }

  /** The first release trimmed only ASCII from keys, so such an order may have matched nothing. */
  static boolean hasUnicodePadding(@Nullable Object[] order) {
    return Stream.of(order)
        .anyMatch(
            value ->
                value instanceof UTF8String text
                    && !text.trimAll().equals(SparkTypes.trimmed(text)));
  }

  /** A date given as its midnight, or a zone given by name or in a pattern's quotes. */
  private static boolean hasCorrectedZone(Field field) {
    String pattern = field.format();
    return field.type().kind() == ValueType.Kind.DATE
        || (pattern != null && pattern.replace("'T'", "").matches(".*[zv'+].*|.*-\\d.*"));
  }

  private static boolean isAmbiguousIn(@Nullable Schema schema, List<PathStep> path) {
    if (schema == null || path.isEmpty() || schema.getType() != Schema.Type.RECORD) {
      return false;
    }
    List<Schema.Field> members =
        schema.getFields().stream()
            .filter(member -> Names.normalize(member.name()).equals(path.get(0).normal()))
            .toList();
    return members.size() != 1
        || isAmbiguousIn(
            AvroSchemas.withoutNull(members.get(0).schema()), path.subList(1, path.size()));
  }
}
