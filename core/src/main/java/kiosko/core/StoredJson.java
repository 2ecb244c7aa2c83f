package kiosko.core;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Optional;
import java.util.function.ObjIntConsumer;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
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

  /** Gzips it, so that gzip's checksum shows any damage. */
  public static byte[] pack(Object value, int formatVersion) throws IOException {
    ByteArrayOutputStream packed = new ByteArrayOutputStream();
    try (OutputStream gzip = new GZIPOutputStream(packed)) {
      gzip.write(write(value, formatVersion).getBytes(UTF_8));
    }
    return packed.toByteArray();
  }

  /** Empty if it is damaged, or of another format version. */
  public static <T> Optional<T> unpack(byte[] packed, Class<T> type, int formatVersion) {
    try (InputStream gzip = new GZIPInputStream(new ByteArrayInputStream(packed))) {
      ObjectNode fields = parse(new String(gzip.readAllBytes(), UTF_8));
      return fields.path(VERSION_KEY).asInt() == formatVersion
          ? Optional.of(MAPPER.treeToValue(fields.without(VERSION_KEY), type))
          : Optional.empty();
    } catch (IOException damaged) {
      return Optional.empty();
    }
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
      ObjectNode fields = parse(json);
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

  private static ObjectNode parse(String json) throws JsonProcessingException {
    JsonNode root =
        MAPPER.reader().with(DeserializationFeature.FAIL_ON_TRAILING_TOKENS).readTree(json);
    if (root instanceof ObjectNode fields && fields.has(VERSION_KEY)) {
      return fields;
    }
    throw new JsonParseException("it has no " + VERSION_KEY);
  }
}
