package kiosko.simulator.output;

import static java.util.Objects.requireNonNullElse;
import static kiosko.core.failure.Setting.JOB_ID_FIELD;

import com.google.common.base.Splitter;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kiosko.core.failure.RefusedException;
import kiosko.core.text.Names;
import kiosko.inputs.columnar.ExternalColumn;
import kiosko.inputs.columnar.ExternalTable;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.pipeline.Pipeline.WireFormat;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.Conversion;
import kiosko.schemas.value.Field;
import kiosko.simulator.reference.ReferenceModel;
import kiosko.simulator.reference.ValueForm;
import org.jspecify.annotations.Nullable;

/** Finds the id in a row of the output, and converts it so that it equals the input's. */
final class OutputIds {
  private final List<Field> fields;
  private final List<Conversion> conversions;

  OutputIds(Pipeline pipeline) {
    this.fields = pipeline.idFields();
    this.conversions =
        fields.stream()
            .map(field -> new Conversion(at(field, field.from()), pipeline.timezone()))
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
      return asInput && id.stream().allMatch(Field::isInValue)
          ? id
          : id.stream().map(field -> at(field, pathOf(field.name()))).toList();
    }
    if (spec.idFields().size() != id.size()) {
      throw new RefusedException(
          "%s needs one name for each field of the pipeline's id, %s.",
          JOB_ID_FIELD, pipeline.id());
    }
    return IntStream.range(0, id.size())
        .mapToObj(i -> at(id.get(i), pathOf(spec.idFields().get(i))))
        .toList();
  }

  static JobOutput.Rows inTable(ExternalTable table, List<Field> id) {
    List<String> columns =
        table.schema().stream()
            .filter(column -> column.unreadableAs() == null)
            .map(ExternalColumn::name)
            .toList();
    List<String> chosen = id.stream().map(field -> find(field.flatName(), columns)).toList();
    return sink -> {
      try (Stream<@Nullable Object[]> rows = table.rows(chosen)) {
        rows.forEachOrdered(row -> sink.row(() -> row));
      }
      return List.of();
    };
  }

  /** As {@link ReferenceModel#idOf}. Throws {@link BadValueException} if a value does not fit. */
  List<String> idOf(@Nullable Object[] stored) {
    List<String> parts = new ArrayList<>(stored.length);
    for (int i = 0; i < stored.length; i++) {
      Object value = conversions.get(i).applyNullable(stored[i]);
      parts.add(ValueForm.JAVA.print(fields.get(i).type(), value));
    }
    return parts;
  }

  /** The input's time format does not apply to the output. */
  private static Field at(Field field, List<String> path) {
    return new Field(field.name(), field.type(), field.nullable(), path, null);
  }

  private static List<String> pathOf(String dotted) {
    return Splitter.on('.').trimResults().splitToList(dotted);
  }

  private static String find(String name, List<String> columns) {
    for (String column : columns) {
      if (Names.normalize(column).equals(name)) {
        return column;
      }
    }
    throw new RefusedException(
        "The job's output has no column %s; name its id with %s. %s",
        name, JOB_ID_FIELD, Names.suggest(name, columns));
  }
}
