package kiosko.schemas.value;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import kiosko.core.text.Names;
import kiosko.core.text.Text;

/**
 * One name of a field's {@code from}, and which member of an object it means. The exact name wins.
 * Another spelling will do, unless a different field names it: {@code p} never fills {@code P}.
 *
 * @param normal the form in which spellings are compared
 * @param taken the other spellings, which other fields name
 */
public record PathStep(String exact, String normal, Set<String> taken) {
  public PathStep(String exact, Set<String> taken) {
    this(exact, Names.normalize(exact), taken);
  }

  /** The steps of each field's path. */
  public static List<List<PathStep>> pathsOf(List<Field> fields) {
    Function<Field, List<Object>> place =
        field -> List.of(field.isInValue() ? Field.Origin.VALUE : field.origin(), field.path());
    Map<List<Object>, List<Field>> samePath = fields.stream().collect(groupingBy(place));
    return fields.stream()
        .map(field -> pathOf(field, requireNonNull(samePath.get(place.apply(field)))))
        .toList();
  }

  private static List<PathStep> pathOf(Field field, List<Field> samePath) {
    List<PathStep> path = new ArrayList<>();
    for (String exact : field.from()) {
      Stream<String> named = samePath.stream().map(other -> other.from().get(path.size()));
      path.add(new PathStep(exact, named.filter(name -> !name.equals(exact)).collect(toSet())));
    }
    return List.copyOf(path);
  }

  /** The exact name if the object has it, and otherwise each other spelling that will do. */
  public List<String> matches(Iterable<String> names, UnaryOperator<String> normalize) {
    List<String> spellings = new ArrayList<>(1);
    for (String name : names) {
      if (name.equals(exact)) {
        spellings.clear();
        spellings.add(name);
        break;
      }
      if (normalize.apply(name).equals(normal) && !taken.contains(name)) {
        spellings.add(name);
      }
    }
    return spellings;
  }

  /** Which of an object's names this step means. Throws if two of them match. */
  public Optional<String> pick(Iterable<String> names, UnaryOperator<String> normalize) {
    List<String> spellings = matches(names, normalize);
    if (spellings.size() > 1) {
      throw new BadValueException(
          "%s is in the record twice, as %s and %s. Spell the one that is meant under from",
          exact, Text.quoted(spellings.get(0)), Text.quoted(spellings.get(1)));
    }
    return spellings.isEmpty() ? Optional.empty() : Optional.of(spellings.get(0));
  }
}
