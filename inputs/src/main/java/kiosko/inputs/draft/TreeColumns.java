package kiosko.inputs.draft;

import static java.util.Comparator.comparingInt;
import static java.util.stream.Collectors.toSet;
import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.format;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.EnumMultiset;
import com.google.common.collect.Multiset;
import com.google.common.primitives.Doubles;
import java.math.BigDecimal;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import kiosko.core.text.Names;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.Conversion;
import kiosko.schemas.value.DecimalEncoding;
import kiosko.schemas.value.Epoch;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;
import kiosko.schemas.value.ValueType.Kind;
import kiosko.schemas.wire.RecordTree;
import org.jspecify.annotations.Nullable;

/** Flattens objects into columns, each with a type that the job can read from all of them. */
final class TreeColumns {
  /** Up to this share of a sample is taken for bad records, and not for what the topic is like. */
  static final double MAX_SHARE_OF_STRAYS = 0.02;

  static final Pattern QUANTITY_NAME = Pattern.compile("quantity|qty|units|.*_(quantity|qty)");
  private static final int MAX_DEPTH = 4;
  private static final int MAX_COLUMNS = 100;
  private static final Pattern TIME_NAME = Pattern.compile(".*(at|on|ts|time|timestamp|date|day)");
  private static final Pattern MONEY_NAME =
      Pattern.compile(".*(total|amount|price|cost|tax|discount|tip|fee|revenue)");
  private static final Pattern BASE64 =
      Pattern.compile("(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?");

  private final int rows;
  private final Map<List<String>, List<@Nullable String>> values = new LinkedHashMap<>();
  private final Map<List<String>, List<JsonNode>> elements = new LinkedHashMap<>();
  private final Map<List<String>, Multiset<Shape>> shapes = new LinkedHashMap<>();
  private final List<String> mixed = new ArrayList<>();

  private enum Shape {
    OBJECT,
    ARRAY,
    SINGLE
  }

  TreeColumns(List<JsonNode> objects) {
    this.rows = objects.size();
    for (int row = 0; row < rows; row++) {
      collect(objects.get(row), List.of(), row);
    }
    shapes.forEach(this::settle);
  }

  /**
   * A path into a value of another shape makes the record malformed, so one that varies is left
   * out.
   */
  private void settle(List<String> path, Multiset<Shape> seen) {
    Shape usual = Collections.max(seen.elementSet(), comparingInt(seen::count));
    boolean varies = seen.size() - seen.count(usual) > MAX_SHARE_OF_STRAYS * seen.size();
    if (varies || usual != Shape.SINGLE) {
      values.remove(path);
    }
    if (varies || usual != Shape.ARRAY) {
      elements.remove(path);
    }
    if (varies || usual != Shape.OBJECT) {
      Predicate<List<String>> inside =
          other -> other.size() > path.size() && other.subList(0, path.size()).equals(path);
      values.keySet().removeIf(inside);
      elements.keySet().removeIf(inside);
    }
    if (varies) {
      mixed.add(String.join(".", path));
    }
  }

  /** The elements of each array of objects, by its path. */
  Map<List<String>, List<JsonNode>> arrays() {
    return elements;
  }

  /** {@code start} is the path to the objects, and no part of a column's name. */
  Sample sample(String name, List<String> start, Consumer<String> doubts) {
    Map<Field, List<@Nullable String>> columns = new LinkedHashMap<>();
    Set<String> names = new HashSet<>();
    values.forEach(
        (path, texts) -> {
          String column = Names.normalize(String.join("_", path));
          if (columns.size() < MAX_COLUMNS && !column.isEmpty() && names.add(column)) {
            columns.put(
                typed(column, withoutStrays(column, texts, doubts), doubts)
                    .at(Field.Origin.VALUE, Stream.concat(start.stream(), path.stream()).toList()),
                texts);
          }
        });
    mixed.forEach(
        path ->
            doubts.accept(
                path
                    + " is left out: it is not always the same one of an object, an array and a single value."));
    if (values.size() > columns.size()) {
      doubts.accept(
          format(
              "%s of the %s are left out: there are too many, or their names clash.",
              counted(values.size() - columns.size(), "field"), name));
    }
    return new Sample(name, rows, columns);
  }

  private void collect(JsonNode written, List<String> path, int row) {
    JsonNode node = RecordTree.opened(written);
    if (!node.isNull() && shapes.size() < 100 * MAX_COLUMNS) {
      shapes
          .computeIfAbsent(path, unused -> EnumMultiset.create(Shape.class))
          .add(node.isObject() ? Shape.OBJECT : node.isArray() ? Shape.ARRAY : Shape.SINGLE);
    }
    if (node.isArray()) {
      node.valueStream()
          .filter(JsonNode::isObject)
          .forEach(
              element -> elements.computeIfAbsent(path, unused -> new ArrayList<>()).add(element));
    } else if (node.isObject()) {
      // A path cannot spell a name that has a dot.
      node.forEachEntry(
          (name, member) -> {
            if (path.size() < MAX_DEPTH && name.matches("[^.\\[\\]]+")) {
              collect(member, Names.append(path, name), row);
            }
          });
    } else if (!path.isEmpty() && (values.size() < 10 * MAX_COLUMNS || values.containsKey(path))) {
      values
          .computeIfAbsent(path, unused -> Arrays.asList(new String[rows]))
          .set(
              row,
              node.isNull()
                  ? null
                  : node.isNumber() ? node.decimalValue().toString() : node.asText());
    }
  }

  /** A few bad records must not turn a quantity or a price into text. */
  private static List<@Nullable String> withoutStrays(
      String name, List<@Nullable String> texts, Consumer<String> doubts) {
    if (!MONEY_NAME.matcher(name).matches() && !QUANTITY_NAME.matcher(name).matches()) {
      return texts;
    }
    List<@Nullable String> numbers =
        texts.stream().filter(text -> text == null || Doubles.tryParse(text) != null).toList();
    int strays = texts.size() - numbers.size();
    if (strays == 0
        || strays > MAX_SHARE_OF_STRAYS * texts.stream().filter(Objects::nonNull).count()) {
      return texts;
    }
    doubts.accept(
        format(
            "%s is taken for a number, although it is not one in %s, whose records would be malformed.",
            name, counted(strays, "case")));
    return numbers;
  }

  private static Field typed(String name, List<@Nullable String> texts, Consumer<String> doubts) {
    Field guess = Sample.guess(name, texts);
    List<String> present = texts.stream().filter(Objects::nonNull).distinct().toList();
    boolean isMoney = MONEY_NAME.matcher(name).matches();
    Optional<Epoch> epoch =
        guess.type().isWholeNumber() && TIME_NAME.matcher(name).matches()
            ? epochOf(present)
            : Optional.empty();
    if (epoch.isPresent()) {
      doubts.accept(format("%s is taken for a time in %s, by its size.", name, epoch.get()));
      return new Field(
          name,
          ValueType.of(epoch.get() == Epoch.EPOCH_DAYS ? Kind.DATE : Kind.TIMESTAMP),
          guess.nullable(),
          guess.from(),
          epoch.get().toString());
    }
    if (isMoney
        && !guess.type().isNumber()
        && !present.isEmpty()
        && present.stream().allMatch(BASE64.asMatchPredicate())) {
      doubts.accept(
          format(
              "%s is taken for a decimal in base64 with two places. Check how many it has, in the record's schema or in the database.",
              name));
      return new Field(
          name,
          ValueType.decimal(18, 2),
          guess.nullable(),
          guess.from(),
          DecimalEncoding.BASE64.toString());
    }
    if (isMoney && guess.type().isWholeNumber()) {
      doubts.accept(
          format(
              "%s has only whole numbers. If they are cents, write {type: \"decimal(18,2)\", format: unscaled}.",
              name));
      return new Field(name, ValueType.of(Kind.DECIMAL), guess.nullable(), guess.from(), null);
    }
    return isReadable(guess, present)
        ? guess
        : new Field(name, ValueType.STRING, guess.nullable(), guess.from(), null);
  }

  private static Optional<Epoch> epochOf(List<String> counts) {
    Set<Optional<Epoch>> likely =
        counts.stream()
            .map(
                count ->
                    count.matches("\\d+")
                        ? Epoch.likelyFor(new BigDecimal(count))
                        : Optional.<Epoch>empty())
            .collect(toSet());
    return likely.size() == 1
        ? likely.iterator().next().filter(epoch -> epoch != Epoch.EXCEL_SERIAL)
        : Optional.empty();
  }

  /** A record's values follow stricter rules than a file's, from which the guess comes. */
  private static boolean isReadable(Field guess, List<String> texts) {
    try {
      texts.forEach(new Conversion(guess, ZoneOffset.UTC)::applyNullable);
      return true;
    } catch (BadValueException e) {
      return false;
    }
  }
}
