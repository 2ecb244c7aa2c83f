package kiosko.inputs.dimension;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.google.common.collect.Lists;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kiosko.core.Limits;
import kiosko.core.failure.RefusedException;
import kiosko.core.text.Names;
import kiosko.core.text.Padding;
import kiosko.inputs.file.RowFile;
import kiosko.inputs.file.RowFile.Line;
import kiosko.inputs.typing.TypedRows;
import kiosko.schemas.pipeline.DimensionSpec;
import kiosko.schemas.pipeline.DimensionSpec.Validity;
import kiosko.schemas.value.Conversion;
import kiosko.schemas.value.Field;
import org.jspecify.annotations.Nullable;

/** Reads one dimension, and refuses it unless every order can match at most one of its rows. */
final class DimensionReader {
  private final DimensionSpec spec;
  private final RowFile file;
  private final ZoneId zone;
  private final List<Field> keys;
  private final @Nullable Field validAt;
  private final List<Field> kept;

  /** {@code joinable} are the columns that an order has when it reaches this dimension. */
  DimensionReader(DimensionSpec spec, RowFile file, List<Field> joinable, ZoneId zone) {
    this.spec = spec;
    this.file = file;
    this.zone = zone;
    this.keys = spec.join().keySet().stream().map(name -> find(spec, joinable, name)).toList();
    Validity valid = spec.valid();
    this.validAt = valid == null ? null : find(spec, joinable, valid.at());
    List<Field> listed = spec.columns();
    this.kept =
        listed != null
            ? listed
            : file.columns().stream()
                .filter(column -> !joinColumns(spec).contains(column.name()))
                .toList();
  }

  /** The dimension's columns that the join itself needs. */
  static List<String> joinColumns(DimensionSpec spec) {
    Validity valid = spec.valid();
    Stream<String> bounds = valid == null ? Stream.of() : Stream.of(valid.from(), valid.to());
    return Stream.concat(spec.join().values().stream(), bounds).map(Names::normalize).toList();
  }

  private static Field find(DimensionSpec spec, List<Field> joinable, String name) {
    List<String> names = Field.names(joinable);
    if (!names.contains(name)) {
      throw new RefusedException(
          "%s: %s is neither a field nor kept by an earlier dimension. %s",
          spec.place(), name, Names.suggest(name, names));
    }
    return joinable.get(names.indexOf(name));
  }

  Dimension read() {
    Validity valid = spec.valid();
    History history = valid == null ? null : new History(file, valid, keys, zone);
    List<Line> lines = readLines(history == null ? line -> line : history::openInfiniteEnds);
    if (lines.isEmpty()) {
      throw new RefusedException(
          "Cannot load %s: it is empty, so no order could match. Add its rows.", file.name());
    }
    JoinTypes types = new JoinTypes(spec, file, zone);
    for (int i = 0; i < keys.size(); i++) {
      int key = i;
      types.requireMatchable(
          keys.get(key), Lists.transform(lines, line -> requireNonNull(line.values()[key])));
    }
    if (history == null) {
      requireUniqueKeys(lines);
    } else {
      history.normalize(lines);
    }
    List<List<@Nullable Object>> rows =
        lines.stream().map(line -> Arrays.asList(line.values())).toList();
    return new Dimension(spec, keys, validAt, kept, rows);
  }

  private List<Field> fieldsToRead() {
    List<Field> fields = new ArrayList<>();
    keys.forEach(
        key -> fields.add(Field.required(requireNonNull(spec.join().get(key.name())), key.type())));
    Validity valid = spec.valid();
    if (valid != null && validAt != null) {
      if (!validAt.type().isTime()) {
        throw new RefusedException(
            "%s: valid.at needs a date or a timestamp, and %s is a %s.",
            spec.place(), validAt.name(), validAt.type());
      }
      for (String bound : List.of(valid.from(), valid.to())) {
        String name = Names.normalize(bound);
        fields.add(
            new Field(
                name, validAt.type(), true, List.of(bound), valid.timeFormat(), valid.timezone()));
      }
    }
    fields.addAll(kept);
    return fields;
  }

  private List<Line> readLines(UnaryOperator<Line> prepare) {
    List<Line> lines = new ArrayList<>();
    long bytes = 0;
    List<Conversion> conversions =
        fieldsToRead().stream().map(field -> new Conversion(field, zone)).toList();
    TypedRows rows =
        new TypedRows(file, conversions, prepare, spec.csv(), Limits.MAX_DIMENSION_ROWS + 1L);
    try (Stream<Line> typed = rows.stream()) {
      for (Iterator<Line> rest = typed.iterator(); rest.hasNext(); ) {
        Line line = rest.next();
        @Nullable Object[] values = line.values();
        for (int i = 0; i < values.length; i++) {
          if (values[i] instanceof String text) {
            values[i] = i < keys.size() ? Padding.trimKey(text) : text;
            bytes += text.length();
          }
        }
        bytes += (long) Long.BYTES * values.length;
        lines.add(line);
        if (lines.size() > Limits.MAX_DIMENSION_ROWS || bytes > Limits.MAX_DIMENSION_BYTES) {
          throw new RefusedException(
              "Cannot load %s: it is past the limit for a dimension, %,d rows or %d MB in the columns kept. Keep fewer rows, or list fewer under columns.",
              file.name(), Limits.MAX_DIMENSION_ROWS, Limits.MAX_DIMENSION_BYTES >> 20);
        }
      }
    }
    return lines;
  }

  private void requireUniqueKeys(List<Line> lines) {
    Map<List<@Nullable Object>, Line> seen = new HashMap<>();
    for (Line line : lines) {
      Line earlier = seen.put(keyOf(line, keys), line);
      if (earlier != null) {
        throw new RefusedException(
            "Cannot load %s: %s is on %ss %d and %d. Keep one.",
            file.name(), describeKey(line, keys), file.rowNoun(), earlier.number(), line.number());
      }
    }
  }

  static List<@Nullable Object> keyOf(Line line, List<Field> keys) {
    return Arrays.asList(line.values()).subList(0, keys.size());
  }

  static String describeKey(Line line, List<Field> keys) {
    return IntStream.range(0, keys.size())
        .mapToObj(i -> keys.get(i).name() + " " + line.values()[i])
        .collect(joining(", "));
  }
}
