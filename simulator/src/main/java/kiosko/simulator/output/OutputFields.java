package kiosko.simulator.output;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;
import static kiosko.core.failure.Setting.JOB_COMPARE;
import static kiosko.core.failure.Setting.JOB_ID_FIELD;

import com.google.common.base.Splitter;
import com.google.common.collect.Sets;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kiosko.core.failure.RefusedException;
import kiosko.core.text.Names;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.Field;
import org.jspecify.annotations.Nullable;

/**
 * Which fields are read from a job's rows: those of the key, and those whose values are compared.
 */
final class OutputFields {
  /** Each with its path in the output. */
  final List<Field> key;

  private final OutputSpec spec;
  private final ExpectedRows expected;
  private final List<OutputValue> keyValues;

  OutputFields(OutputSpec spec, ExpectedRows expected) {
    this.spec = spec;
    this.expected = expected;
    this.key = keyIn(spec, expected);
    this.keyValues =
        expected.key.stream()
            .map(field -> new OutputValue(field, expected.pipeline.timezone()))
            .toList();
    for (String name : requireNonNullElse(spec.compare(), List.<String>of())) {
      if (expected.unknownColumns().contains(Names.normalize(name))) {
        throw new RefusedException(
            "%s is derived, which only the command kiosko simulate can compute.", name);
      }
      List<String> known = Field.names(expected.columns);
      if (!known.contains(Names.normalize(name))) {
        throw new RefusedException(
            "%s names %s, which is not a column of %s. %s",
            JOB_COMPARE, name, expected.pipeline.source().fileName(), Names.suggest(name, known));
      }
    }
  }

  /** The pipeline's columns to compare, given the names of the fields that the output has. */
  List<Field> compared(Set<String> inOutput) {
    List<String> chosen = spec.compare();
    Set<String> names =
        chosen == null ? inOutput : chosen.stream().map(Names::normalize).collect(toSet());
    if (!inOutput.isEmpty() && !inOutput.containsAll(names)) {
      String name = Sets.difference(names, inOutput).iterator().next();
      throw new RefusedException(
          "%s names %s, which the job's output does not have. %s",
          JOB_COMPARE, name, Names.suggest(name, inOutput));
    }
    return expected.columns.stream()
        .filter(column -> names.contains(column.name()) && !expected.key.contains(column))
        .toList();
  }

  /** The key, and then those columns. */
  List<Field> with(List<Field> compared) {
    return Stream.concat(
            key.stream(),
            compared.stream().map(column -> Field.optional(column.name(), column.type())))
        .toList();
  }

  /** As {@link ExpectedRows.Row#key}. Throws {@link BadValueException} if a value does not fit. */
  List<String> keyOf(@Nullable Object[] stored) {
    List<String> parts = new ArrayList<>(key.size());
    for (int i = 0; i < key.size(); i++) {
      if (stored[i] == null && !expected.key.get(i).isOfItem()) {
        throw new BadValueException("it has no " + key.get(i).flatName());
      }
      parts.add(keyValues.get(i).print(stored[i]));
    }
    return parts;
  }

  /** The one of a table's columns that a field means. */
  static String find(Field field, List<String> columns) {
    return columns.stream()
        .filter(column -> Names.normalize(column).equals(field.flatName()))
        .findFirst()
        .orElseThrow(
            () ->
                new RefusedException(
                    "The job's output has no column %s; name its id with %s. %s",
                    field.flatName(), JOB_ID_FIELD, Names.suggest(field.flatName(), columns)));
  }

  private static List<Field> keyIn(OutputSpec spec, ExpectedRows expected) {
    List<Field> key = expected.key;
    Pipeline pipeline = expected.pipeline;
    List<String> given = spec.idFields();
    // A record that starts with the input's fields has them where the input does.
    if (given.isEmpty()
        && spec.startsAsInput(pipeline)
        && !pipeline.shape().byOffset()
        && key.stream().allMatch(field -> field.origin() == Field.Origin.VALUE)) {
      return key;
    }
    if (!given.isEmpty() && (given.size() < pipeline.id().size() || given.size() > key.size())) {
      throw new RefusedException(
          "%s needs one name for each field of the pipeline's id, %s.",
          JOB_ID_FIELD, Field.names(key));
    }
    return IntStream.range(0, key.size())
        .mapToObj(
            i -> {
              Field field = key.get(i);
              List<String> path =
                  Splitter.on('.')
                      .trimResults()
                      .splitToList(i < given.size() ? given.get(i) : field.name());
              return new Field(
                  field.name(), field.type(), field.nullable() || field.isOfItem(), path, null);
            })
        .toList();
  }
}
