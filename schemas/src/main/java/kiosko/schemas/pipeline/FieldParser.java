package kiosko.schemas.pipeline;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Joiner;
import com.google.common.base.Splitter;
import java.time.DateTimeException;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Optional;
import kiosko.core.Limits;
import kiosko.core.failure.Causes;
import kiosko.core.text.Names;
import kiosko.schemas.value.DecimalEncoding;
import kiosko.schemas.value.Epoch;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.Items;
import kiosko.schemas.value.TimeText;
import kiosko.schemas.value.ValueType;
import org.jspecify.annotations.Nullable;

/** Reads a map of name to type, or to {@code {type, from, format, timezone}}. */
final class FieldParser {
  private FieldParser() {}

  /** A field of the order, whose {@code from} may start outside the record's value. */
  static Field orderField(YamlNode entry, boolean hasEnvelope) {
    Field field = field(entry);
    String path = entry.isMap() ? entry.textOrNull("from") : null;
    if (path == null || !path.startsWith("$")) {
      return field;
    }
    String first = field.from().get(0);
    List<String> rest = field.from().stream().skip(1).toList();
    if (first.equals("$key")) {
      return field.at(Field.Origin.KEY, rest);
    }
    if (first.equals("$header")) {
      if (rest.isEmpty()) {
        throw entry.mistake("a header needs its name, as in $header.event_type.");
      }
      return field.at(Field.Origin.HEADER, List.of(path.substring(first.length() + 1)));
    }
    if (first.equals("$timestamp")) {
      if (!rest.isEmpty()
          || field.format() != null
          || !(field.type().isTime() || field.type().kind() == ValueType.Kind.LONG)) {
        throw entry.mistake(
            "$timestamp is a timestamp, a date or a long, with no format and no members.");
      }
      return field.at(Field.Origin.TIMESTAMP, rest);
    }
    return hasEnvelope ? field.at(Field.Origin.ENVELOPE, steps(entry, path.substring(1))) : field;
  }

  static List<String> steps(YamlNode entry, String path) {
    List<String> steps = Splitter.on('.').omitEmptyStrings().splitToList(path);
    if (steps.isEmpty() || steps.size() > Limits.MAX_NESTING) {
      throw entry.mistake("from needs a path of 1 to %d names.", Limits.MAX_NESTING);
    }
    return steps;
  }

  static Field field(YamlNode entry) {
    if (Names.normalize(entry.key()).isEmpty()) {
      throw entry.mistake("a column's name needs a letter or a digit.");
    }
    if (!entry.isMap()) {
      return typed(entry, entry, List.of(entry.key()), null, null);
    }
    if (entry.find("type").filter(type -> type.text().matches("(?i)decimal\\(\\d+")).isPresent()) {
      throw entry.mistake(
          "inside braces a comma ends the type. Put it in quotes: \"decimal(10,2)\".");
    }
    entry.allowing("type", "from", "format", "timezone");
    String path = entry.textOrNull("from");
    List<String> from = path == null ? List.of(entry.key()) : steps(entry, path);
    String format = entry.textOrNull("format");
    if (DecimalEncoding.named(format).isPresent()) {
      if (!entry.get("type").text().matches("(?i)\\s*decimal\\s*\\(.*")
          || entry.find("timezone").isPresent()) {
        throw entry.mistake(
            "format: %s is for a decimal with its scale, such as \"decimal(10,2)\" for cents.",
            requireNonNull(format));
      }
      return typed(entry, entry.get("type"), from, format, null);
    }
    Field field = typed(entry, entry.get("type"), from, timeFormat(entry), timezone(entry));
    if ((field.format() != null || field.timezone() != null) && !field.type().isTime()) {
      throw entry.mistake(
          "%s is for dates and timestamps, and %s is a %s.",
          field.format() != null ? "format" : "timezone", field.name(), field.type());
    }
    return field;
  }

  static @Nullable String timeFormat(YamlNode owner) {
    String pattern = owner.textOrNull("format");
    if (pattern == null || Epoch.named(pattern).isPresent()) {
      return pattern;
    }
    String reason = "it does not give a whole date and time (MM is the month, HH the hour of 24)";
    try {
      if (new TimeText(pattern, ZoneOffset.UTC).readsWhatItPrints()) {
        return pattern;
      }
    } catch (IllegalArgumentException e) {
      reason = Causes.reason(e);
    }
    YamlNode node = owner.get("format");
    throw node.mistake(
        "%s cannot be the format: %s. Use a pattern such as dd/MM/yyyy HH:mm, or one of: %s.",
        pattern, reason, Joiner.on(", ").join(Epoch.values()));
  }

  static @Nullable ZoneId timezone(YamlNode owner) {
    String name = owner.textOrNull("timezone");
    try {
      return name == null ? null : ZoneId.of(name);
    } catch (DateTimeException e) {
      List<String> zones = ZoneId.getAvailableZoneIds().stream().sorted().toList();
      String suggestion = Names.suggest(requireNonNull(name), zones);
      String advice = suggestion.endsWith("?") ? suggestion : "Use a name such as America/Bogota.";
      throw owner.get("timezone").mistake("%s is not a time zone. %s", name, advice);
    }
  }

  private static Field typed(
      YamlNode entry,
      YamlNode typeNode,
      List<String> from,
      @Nullable String format,
      @Nullable ZoneId timezone) {
    String text = typeNode.text().strip();
    boolean nullable = text.endsWith("?");
    String name = nullable ? text.substring(0, text.length() - 1) : text;
    if (name.matches("(?i)(array|list).*")
        || String.join(".", from).matches(".*\\[(\\d*|\\*)\\].*")) {
      throw entry.mistake("%s.", Items.refusal(entry.key()));
    }
    Optional<ValueType> type = ValueType.parse(name);
    if (type.isEmpty()) {
      String advice =
          name.startsWith("decimal(")
              ? "A decimal(p,s) has 1 to 38 digits, s of them after the point."
              : Names.suggest(name, ValueType.NAMES);
      throw typeNode.mistake("%s is not a type. %s", name, advice);
    }
    return new Field(Names.normalize(entry.key()), type.get(), nullable, from, format, timezone);
  }
}
