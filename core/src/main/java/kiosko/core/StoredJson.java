package kiosko.core;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.function.ObjIntConsumer;
import kiosko.core.failure.RefusedException;

/** JSON that Kiosko stores. Each kind carries a format version, and an unknown one is refused. */
public final class StoredJson {
  private static final String VERSION_KEY = "format_version";
  private static final ObjectMapper MAPPER =
      JsonMapper.builder().propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE).build();

  private StoredJson() {}

  public static String write(Object value, int formatVersion) {
    ObjectNode fields = MAPPER.valueToTree(value);
    return MAPPER.createObjectNode().put(VERSION_KEY, formatVersion).setAll(fields).toString();
  }

  /** {@code what} names the thing for the user, as in "the commit record of enriched". */
  public static <T> T read(String json, Class<T> type, int formatVersion, String what) {
    return read(json, type, formatVersion, what, (fields, found) -> {});
  }

  /** {@code migrate} brings the fields of an earlier format version up to the current one. */
  public static <T> T read(
      String json,
      Class<T> type,
      int formatVersion,
      String what,
      ObjIntConsumer<ObjectNode> migrate) {
    try {
      ObjectNode fields = MAPPER.readValue(json, ObjectNode.class);
      int found = fields.path(VERSION_KEY).asInt();
      if (found < 1 || found > formatVersion) {
        throw new RefusedException(
            "Cannot read %s: its format version is %d, and this Kiosko reads up to version %d. Use the release that wrote it, or a later one.",
            what, found, formatVersion);
      }
      fields.remove(VERSION_KEY);
      if (found < formatVersion) {
        migrate.accept(fields, found);
      }
      return MAPPER.treeToValue(fields, type);
    } catch (JsonProcessingException e) {
      throw new RefusedException(
          e, "Cannot read %s: it is damaged (%s).", what, e.getOriginalMessage());
    }
  }
}
