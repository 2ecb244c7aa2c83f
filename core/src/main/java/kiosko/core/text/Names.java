package kiosko.core.text;

import static java.util.Comparator.comparingInt;

import com.google.common.base.Splitter;
import java.text.Normalizer;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;
import org.apache.commons.text.similarity.LevenshteinDistance;

/** How names are checked and compared. */
public final class Names {
  // Spaces, and the punctuation that Delta or Spark cannot hold in a column's name.
  private static final Splitter WORDS =
      Splitter.onPattern("[\\s\\p{Z}\\p{Cc}\\uFEFF,;{}()=.`]+").omitEmptyStrings();

  private Names() {}

  /** The form that tables use: {@code Store Key} is {@code store_key}. */
  public static String normalize(String name) {
    String composed = Normalizer.normalize(name, Normalizer.Form.NFC);
    return String.join("_", WORDS.split(composed)).toLowerCase(Locale.ROOT);
  }

  /** A path with one more name at its end. */
  public static List<String> append(List<String> path, String name) {
    return Stream.concat(path.stream(), Stream.of(name)).toList();
  }

  /** A sentence that offers the nearest valid name, or all of them if none is near. */
  public static String suggest(String wrong, Collection<String> valid) {
    if (valid.isEmpty()) {
      return "There is none to choose from.";
    }
    String normal = normalize(wrong);
    // It gives -1 past that many edits.
    LevenshteinDistance edits = new LevenshteinDistance(Math.max(2, wrong.length() / 2));
    ToIntFunction<String> distance = name -> edits.apply(normal, normalize(name));
    return valid.stream()
        .filter(name -> distance.applyAsInt(name) >= 0)
        .min(comparingInt(distance))
        .map(nearest -> "Did you mean " + nearest + "?")
        .orElse("Choose from: " + String.join(", ", valid) + ".");
  }

  public static String requireTopicName(String name) {
    if (!name.matches("[a-zA-Z0-9._-]{1,200}") || name.startsWith(".")) {
      throw new IllegalArgumentException(
          name + " cannot name a topic: use up to 200 letters, digits, '.', '_' and '-'.");
    }
    return name;
  }
}
