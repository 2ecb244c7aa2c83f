package kiosko.inputs.file;

import static java.util.stream.Collectors.joining;
import static kiosko.core.text.Text.format;

import java.util.List;
import java.util.function.Function;
import kiosko.core.failure.RefusedException;
import kiosko.core.text.Names;
import kiosko.core.text.Text;
import kiosko.schemas.value.Field;

/** Finds the column of a file that a field names. */
public final class ColumnNames {
  private ColumnNames() {}

  /** The position of the one name that matches. {@code refusal} gets text to follow "it has". */
  public static int find(
      Field field, List<String> names, Function<String, RefusedException> refusal) {
    // The exact name wins over those that differ only in case or spacing.
    List<String> found = names.stream().filter(String.join(".", field.from())::equals).toList();
    if (found.isEmpty()) {
      found =
          names.stream().filter(name -> Names.normalize(name).equals(field.flatName())).toList();
    }
    if (found.isEmpty()) {
      List<String> known =
          names.stream().map(Names::normalize).filter(name -> !name.isEmpty()).toList();
      throw refusal.apply(
          format("no column %s. %s", field.flatName(), Names.suggest(field.flatName(), known)));
    }
    if (found.size() > 1) {
      throw refusal.apply(
          format(
              "two columns named %s, %s. Rename one%s.",
              field.flatName(),
              found.stream().map(Text::quoted).collect(joining(" and ")),
              found.stream().distinct().count() > 1 ? ", or spell the one you mean exactly" : ""));
    }
    return names.indexOf(found.get(0));
  }
}
