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
import kiosko.schemas.avro.AvroSchemas;
import kiosko.schemas.value.Epoch;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.TimeText;
import kiosko.schemas.value.ValueType;
import org.jspecify.annotations.Nullable;

/** Reads a map of name to type, or to {@code {type, from, format, timezone}}. */
final class FieldParser {
  private FieldParser() {}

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
    List<String> from =
        path == null ? List.of(entry.key()) : Splitter.on('.').omitEmptyStrings().splitToList(path);
    if (from.isEmpty() || from.size() > Limits.MAX_NESTING) {
      throw entry.mistake("from needs a path of 1 to %d names.", Limits.MAX_NESTING);
    }
    Field field = typed(entry, entry.get("type"), from, timeFormat(entry), timezone(entry));
    if ((field.timeFormat() != null || field.timezone() != null) && !field.type().isTime()) {
      throw entry.mistake(
          "%s is for dates and timestamps, and %s is a %s.",
          field.timeFormat() != null ? "format" : "timezone", field.name(), field.type());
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
      @Nullable String timeFormat,
      @Nullable ZoneId timezone) {
    String text = typeNode.text().strip();
    boolean nullable = text.endsWith("?");
    String name = nullable ? text.substring(0, text.length() - 1) : text;
    if (name.matches("(?i)(array|list).*")
        || String.join(".", from).matches(".*\\[(\\d*|\\*)\\].*")) {
      throw entry.mistake("%s.", AvroSchemas.arrayRefusal(entry.key()));
    }
    Optional<ValueType> type = ValueType.parse(name);
    if (type.isEmpty()) {
      String advice =
          name.startsWith("decimal(")
              ? "A decimal(p,s) has 1 to 38 digits, s of them after the point."
              : Names.suggest(name, ValueType.NAMES);
      throw typeNode.mistake("%s is not a type. %s", name, advice);
    }
    return new Field(
        Names.normalize(entry.key()), type.get(), nullable, from, timeFormat, timezone);
  }
}
