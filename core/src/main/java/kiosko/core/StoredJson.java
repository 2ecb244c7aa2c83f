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
import kiosko.core.failure.Causes;
import kiosko.core.failure.RefusedException;

/** JSON that Kiosko stores. Each kind carries a format version, and an unknown one is refused. */
public final class StoredJson {
  private static final String VERSION_KEY = "format_version";
  private static final ObjectMapper MAPPER =
      JsonMapper.builder().propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE).build();

  /**
   * What is read, in the user's words.
   *
   * @param name as in "the commit record of out"
   * @param remedy what to do if it is damaged: a sentence without its full stop
   */
  public record Subject(String name, String remedy) {
    public RefusedException damaged(Exception cause) {
      return new RefusedException(
          cause, "Cannot read %s: it is damaged (%s). %s.", name, Causes.reason(cause), remedy);
    }
  }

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
      return readIfIntact(new String(gzip.readAllBytes(), UTF_8), type, formatVersion);
    } catch (IOException damaged) {
      return Optional.empty();
    }
  }

  /** Empty if it is damaged, or of another format version. */
  public static <T> Optional<T> readIfIntact(String json, Class<T> type, int formatVersion) {
    try {
      ObjectNode fields = parse(json);
      return fields.remove(VERSION_KEY).asInt() == formatVersion
          ? Optional.of(bind(fields, type))
          : Optional.empty();
    } catch (JsonProcessingException | RuntimeException damaged) {
      return Optional.empty();
    }
  }

  public static <T> T read(String json, Class<T> type, int formatVersion, Subject subject) {
    return read(json, type, formatVersion, subject, (fields, found) -> {});
  }

  /** {@code migrate} brings the fields of an earlier format version up to the current one. */
  public static <T> T read(
      String json,
      Class<T> type,
      int formatVersion,
      Subject subject,
      ObjIntConsumer<ObjectNode> migrate) {
    int found;
    try {
      ObjectNode fields = parse(json);
      found = fields.remove(VERSION_KEY).asInt();
      if (found >= 1 && found <= formatVersion) {
        if (found < formatVersion) {
          migrate.accept(fields, found);
        }
        return bind(fields, type);
      }
    } catch (JsonProcessingException | RuntimeException e) {
      throw subject.damaged(e);
    }
    throw new RefusedException(
        "Cannot read %s: its format version is %d, and this Kiosko reads up to version %d. Use the release that wrote it, or a later one.",
        subject.name, found, formatVersion);
  }

  private static <T> T bind(ObjectNode fields, Class<T> type) throws JsonProcessingException {
    T stored = MAPPER.treeToValue(fields, type);
    Optional<String> missing = MissingValues.firstIn(stored, "its content");
    if (missing.isPresent()) {
      throw new JsonParseException(missing.get() + " is missing");
    }
    return stored;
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
