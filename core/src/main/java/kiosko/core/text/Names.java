package kiosko.core.text;

import static java.util.Comparator.comparingInt;

import java.text.Normalizer;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.function.ToIntFunction;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.text.similarity.LevenshteinDistance;

/** How names are checked and compared. */
public final class Names {
  // Spaces, and the punctuation that Delta or Spark cannot hold in a column's name.
  private static final String SEPARATORS = "[\\s\\p{Z}\\p{Cc}\\uFEFF,;{}()=.`]+";
  private static final Pattern EDGES = Pattern.compile("^" + SEPARATORS + "|" + SEPARATORS + "$");
  private static final Pattern INNER = Pattern.compile(SEPARATORS);

  private Names() {}

  /** The form that tables use: {@code Store Key} is {@code store_key}. */
  public static String normalize(String name) {
    String composed = Normalizer.normalize(name, Normalizer.Form.NFC);
    String trimmed = EDGES.matcher(composed).replaceAll("");
    return INNER.matcher(trimmed).replaceAll("_").toLowerCase(Locale.ROOT);
  }

  /** A path with one more name at its end. */
  public static List<String> append(List<String> path, String name) {
    return Stream.concat(path.stream(), Stream.of(name)).toList();
  }

  /** A sentence that offers the nearest valid name, or all of them if none is near. */
  public static String suggest(String wrong, Collection<String> valid) {
    ToIntFunction<String> distance =
        name -> LevenshteinDistance.getDefaultInstance().apply(normalize(wrong), normalize(name));
    return valid.stream()
        .min(comparingInt(distance))
        .filter(nearest -> distance.applyAsInt(nearest) <= Math.max(2, wrong.length() / 2))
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
