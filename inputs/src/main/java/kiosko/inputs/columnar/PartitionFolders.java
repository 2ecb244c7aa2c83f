package kiosko.inputs.columnar;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLDecoder;
import java.nio.file.Path;
import java.time.DateTimeException;
import java.time.LocalDateTime;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Stream;
import kiosko.core.failure.RefusedException;
import kiosko.schemas.value.ValueType;
import kiosko.schemas.value.ValueType.Kind;
import org.jspecify.annotations.Nullable;

/** The columns that folders named {@code key=value} give the files in them. */
final class PartitionFolders {
  private PartitionFolders() {}

  static boolean isPartition(Path folder) {
    return String.valueOf(folder.getFileName()).indexOf('=') > 0;
  }

  /** The values, as text, of the folders between the root and a file that this writer made. */
  static Map<String, @Nullable String> values(Path root, Path file, String writer) {
    Map<String, @Nullable String> values = new LinkedHashMap<>();
    Path relative = root.relativize(file);
    for (int i = 0; i < relative.getNameCount() - 1; i++) {
      if (isPartition(relative.getName(i))) {
        String[] pair = relative.getName(i).toString().split("=", 2);
        boolean isNull =
            pair[1].equals("__HIVE_DEFAULT_PARTITION__")
                || (pair[1].equals("NULL") && writer.startsWith("DuckDB"));
        if (unescape(relative.getName(i).toString()).contains("\uFFFD")) {
          throw new RefusedException(
              "Cannot read %s: the name of its folder %s is not UTF-8 text. Rename it.",
              root, relative.getName(i));
        }
        values.put(unescape(pair[0]), isNull ? null : unescape(pair[1]));
      }
    }
    return values;
  }

  /** Unlike in a URL, a plus is a plus, and a percent sign that starts no escape is literal. */
  private static String unescape(String text) {
    return URLDecoder.decode(
        text.replaceAll("%(?!\\p{XDigit}{2})", "%25").replace("+", "%2B"), UTF_8);
  }

  /** A folder has no type: use the first that prints every value back unchanged, or else text. */
  static ValueType type(Collection<String> values) {
    return Stream.of(Kind.INT, Kind.LONG, Kind.DOUBLE, Kind.DATE, Kind.TIMESTAMP)
        .filter(kind -> !values.isEmpty() && values.stream().allMatch(text -> holds(kind, text)))
        .findFirst()
        .map(ValueType::of)
        .orElse(ValueType.STRING);
  }

  private static boolean holds(Kind kind, String text) {
    try {
      return switch (kind) {
        case TIMESTAMP ->
            text.matches("\\d{4}-\\d\\d-\\d\\d \\d\\d:\\d\\d:\\d\\d(\\.\\d{1,6})?")
                && LocalDateTime.parse(text.replace(' ', 'T')).getYear() > 0;
        default -> text.matches("[-\\d.]+") && kind.fromCanonical(text).toString().equals(text);
      };
    } catch (NumberFormatException | DateTimeException e) {
      return false;
    }
  }
}
