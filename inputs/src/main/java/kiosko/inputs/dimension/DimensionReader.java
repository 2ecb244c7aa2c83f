package kiosko.inputs.dimension;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.google.common.collect.Lists;
import com.google.common.primitives.ImmutableLongArray;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kiosko.core.Limits;
import kiosko.core.failure.RefusedException;
import kiosko.core.text.Names;
import kiosko.core.text.Padding;
import kiosko.inputs.file.RowFile;
import kiosko.inputs.file.RowFile.Line;
import kiosko.inputs.typing.FormatDetector;
import kiosko.schemas.pipeline.DimensionSpec;
import kiosko.schemas.pipeline.DimensionSpec.Validity;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.Conversion;
import kiosko.schemas.value.Field;
import org.jspecify.annotations.Nullable;

/** Reads one dimension, and refuses it unless every order can match at most one of its rows. */
final class DimensionReader {
  private record Lines(PackedRows rows, ImmutableLongArray numbers) {}

  private final DimensionSpec spec;
  private final RowFile file;
  private final ZoneId zone;
  private final List<Field> keys;
  private final @Nullable Field validAt;
  private final List<Field> inFile;
  private final List<Field> kept;

  /** {@code joinable} are the columns that an order has when it reaches this dimension. */
  DimensionReader(DimensionSpec spec, RowFile file, List<Field> joinable, ZoneId zone) {
    this.spec = spec;
    this.file = file;
    this.zone = zone;
    this.keys = spec.join().keySet().stream().map(name -> find(spec, joinable, name)).toList();
    Validity valid = spec.valid();
    this.validAt = valid == null ? null : find(spec, joinable, valid.at());
    // Asked for once, since JSON Lines is read whole to find them.
    this.inFile = file.columns();
    List<Field> listed = spec.columns();
    this.kept =
        listed != null
            ? listed
            : inFile.stream().filter(column -> !joinColumns(spec).contains(column.name())).toList();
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

  Dimension read(DimensionSize size) {
    Validity valid = spec.valid();
    History history = valid == null ? null : new History(file, valid, keys, zone);
    Lines lines = readLines(history, size);
    if (lines.rows().isEmpty()) {
      throw new RefusedException(
          "Cannot load %s: it is empty, so no order could match. Add its rows.", file.name());
    }
    JoinTypes types = new JoinTypes(spec, file.name(), inFile, zone);
    for (int i = 0; i < keys.size(); i++) {
      int key = i;
      types.requireMatchable(
          keys.get(key), Lists.transform(lines.rows(), row -> requireNonNull(row.get(key))));
    }
    forEachKey(lines, history == null ? this::requireUnique : history::requireDisjoint);
    return new Dimension(spec, keys, validAt, kept, lines.rows());
  }

  private List<Field> fieldsToRead() {
    List<Field> fields = new ArrayList<>();
    keys.forEach(
        key ->
            fields.add(
                file.place(
                    Field.required(requireNonNull(spec.join().get(key.name())), key.type()))));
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
            file.place(
                new Field(
                    name,
                    validAt.type(),
                    true,
                    List.of(bound),
                    valid.timeFormat(),
                    valid.timezone())));
      }
    }
    fields.addAll(kept);
    return fields;
  }

  private Lines readLines(@Nullable History history, DimensionSize size) {
    PackedRows.Builder packed = new PackedRows.Builder(Dimension.rowTypes(keys, validAt, kept));
    ImmutableLongArray.Builder numbers = ImmutableLongArray.builder();
    UnaryOperator<Line> prepare = history == null ? line -> line : history::openInfiniteEnds;
    try (Stream<Line> typed = typed(prepare)) {
      for (Iterator<Line> rest = typed.iterator(); rest.hasNext(); ) {
        Line line = rest.next();
        @Nullable Object[] values = line.values();
        for (int i = 0; i < keys.size(); i++) {
          values[i] = values[i] instanceof String text ? Padding.trimKey(text) : values[i];
        }
        if (history != null) {
          history.makeEndExclusive(line);
        }
        // Past the budget it only counts, to say how much the whole needs.
        if (size.add(file, values)) {
          packed.add(values);
          numbers.add(line.number());
        }
      }
    }
    size.requireRoom(file);
    return new Lines(packed.build(), numbers.build());
  }

  private Stream<Line> typed(UnaryOperator<Line> prepare) {
    List<Field> fields = fieldsToRead();
    List<Conversion> conversions =
        fields.stream().map(field -> new Conversion(field, zone)).toList();
    if (spec.source() instanceof DimensionSpec.File given) {
      return new FormatDetector(file, conversions, given.csv())
          .detectIn(file.read(fields).map(prepare).limit(Limits.MAX_DIMENSION_ROWS + 1L))
          .parse(file.read(fields).map(prepare));
    }
    return file.read(fields).map(prepare).map(line -> convert(line, conversions));
  }

  private Line convert(Line line, List<Conversion> conversions) {
    @Nullable Object[] values = new Object[conversions.size()];
    try {
      Arrays.setAll(values, i -> conversions.get(i).applyNullable(line.values()[i]));
    } catch (BadValueException e) {
      // A query's rows have no order, so only the key says which this is.
      if (values[keys.size() - 1] == null) {
        throw file.mistake(line.number(), "%s", e.detail());
      }
      throw file.mistake(
          line.number(),
          "for %s, %s. Change the value at its source, or give the column another type under columns",
          describeKey(line, keys),
          e.detail());
    }
    return new Line(line.number(), values);
  }

  /** Hands over the lines of each key, as far as the join needs them. */
  private void forEachKey(Lines lines, Consumer<List<Line>> check) {
    PackedRows rows = lines.rows();
    RowsByKey byKey = new RowsByKey(rows.size(), row -> rows.get(row).subList(0, keys.size()));
    int needed = rows.columns().size() - kept.size();
    BitSet seen = new BitSet();
    for (int first = 0; first < rows.size(); first = seen.nextClearBit(first + 1)) {

      List<Line> ofKey = new ArrayList<>();
      for (int row = first; row != RowsByKey.NONE; row = byKey.next(row)) {
        seen.set(row);
        ofKey.add(new Line(lines.numbers().get(row), rows.get(row).subList(0, needed).toArray()));
      }
      check.accept(ofKey);
    }
  }

  private void requireUnique(List<Line> ofKey) {
    if (ofKey.size() > 1) {
      throw new RefusedException(
          "Cannot load %s: %s is on %s. Keep one.",
          file.name(),
          describeKey(ofKey.get(0), keys),
          file.locateBoth(ofKey.get(0).number(), ofKey.get(1).number()));
    }
  }

  static String describeKey(Line line, List<Field> keys) {
    return IntStream.range(0, keys.size())
        .mapToObj(i -> keys.get(i).name() + " " + line.values()[i])
        .collect(joining(", "));
  }
}
