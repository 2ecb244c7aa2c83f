package kiosko.simulator.output;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Splitter;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import kiosko.core.failure.RefusedException;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.pipeline.Pipeline.WireFormat;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.Conversion;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;
import kiosko.spark.row.SparkTypes;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/**
 * An order's id in one form, whether it comes from the input or from an output that stores it
 * otherwise.
 */
final class IdFormat {
  private final List<Field> fields;
  private final int[] ordinals;
  private final List<Conversion> conversions;

  IdFormat(Pipeline pipeline) {
    this.fields = pipeline.idFields();
    this.ordinals = fields.stream().mapToInt(pipeline.fields()::indexOf).toArray();
    this.conversions =
        fields.stream()
            .map(
                field ->
                    new Conversion(
                        new Field(field.name(), field.type(), field.nullable(), field.from(), null),
                        pipeline.timezone()))
            .toList();
  }

  /** The id's fields, each with its path in the output. */
  static List<Field> fieldsIn(OutputSpec spec, Pipeline pipeline) {
    List<Field> id = pipeline.idFields();
    if (spec.idFields().isEmpty()) {
      // A record that starts with the input's fields has them where the input does.
      boolean asInput =
          spec.kind() == OutputSpec.Kind.TOPIC
              && spec.schema() == null
              && requireNonNullElse(spec.encoding(), pipeline.wireFormat()) == WireFormat.AVRO;
      return asInput ? id : id.stream().map(field -> at(field, field.name())).toList();
    }
    if (spec.idFields().size() != id.size()) {
      throw new RefusedException(
          "--job-id-field needs one name for each field of the pipeline's id, %s.", pipeline.id());
    }
    return IntStream.range(0, id.size())
        .mapToObj(i -> at(id.get(i), spec.idFields().get(i)))
        .toList();
  }

  private static Field at(Field field, String path) {
    return new Field(
        field.name(),
        field.type(),
        field.nullable(),
        Splitter.on('.').trimResults().splitToList(path),
        null);
  }

  List<String> ofOrder(@Nullable Object[] order) {
    InternalRow row = new GenericInternalRow(order);
    List<String> parts = new ArrayList<>(ordinals.length);
    for (int i = 0; i < ordinals.length; i++) {
      parts.add(SparkTypes.text(row, ordinals[i], fields.get(i).type()));
    }
    return parts;
  }

  /** Throws {@link BadValueException} for a value that no id can be. */
  List<String> ofOutput(@Nullable Object[] stored) {
    List<String> parts = new ArrayList<>(stored.length);
    for (int i = 0; i < stored.length; i++) {
      ValueType type = fields.get(i).type();
      Object value =
          conversions
              .get(i)
              .applyNullable(stored[i] instanceof UTF8String text ? text.toString() : stored[i]);
      parts.add(
          SparkTypes.text(
              new GenericInternalRow(new @Nullable Object[] {SparkTypes.internal(type, value)}),
              0,
              type));
    }
    return parts;
  }
}
