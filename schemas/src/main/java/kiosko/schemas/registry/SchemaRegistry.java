package kiosko.schemas.registry;

import static kiosko.core.failure.Setting.COMMAND_CONFIG;
import static kiosko.core.text.Text.format;
import static kiosko.core.text.Text.oneLine;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.google.common.base.Suppliers;
import com.google.common.cache.CacheBuilder;
import com.google.common.collect.Comparators;
import com.google.common.net.UrlEscapers;
import java.io.Serializable;
import java.net.URI;
import java.net.http.HttpRequest;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import kiosko.core.failure.Causes;
import kiosko.core.failure.RefusedException;
import kiosko.core.time.Time;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.registry.RegistryHttp.Reply;
import kiosko.schemas.value.BadValueException;
import org.apache.avro.NameValidator;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** The schemas of one topic's values, or of its keys, in a registry with Confluent's REST API. */
public final class SchemaRegistry implements Serializable {

  /** Starts the detail of a rejection that depends on the registry's answer, which may change. */
  public static final String ANSWER = "the registry ";

  // Not passed in, since a registry is serialized to executors.
  private static final Time TIME = Time.SYSTEM;
  private static final Set<Integer> NOT_FOUND = Set.of(40401, 40402, 40403);
  private static final Duration MAX_REPLICA_LAG = Duration.ofSeconds(10);
  private static final Duration REQUEST_INTERVAL = Duration.ofMillis(250);

  // An id's schema never changes. An unknown id may be registered later.
  private static final Map<URI, Optional<WriterSchema>> KNOWN = new ConcurrentHashMap<>();
  private static final Map<URI, Instant> UNKNOWN_SINCE =
      CacheBuilder.newBuilder()
          .maximumSize(10_000)
          .expireAfterWrite(Duration.ofMinutes(10))
          .<URI, Instant>build()
          .asMap();

  private final URI url;
  private final String subject;
  private final RegistryAccess access;

  /** The registry did not answer, which says nothing about any record. */
  public static final class UnavailableException extends RuntimeException {
    UnavailableException(URI url, String reason, @Nullable Throwable cause) {
      super("the schema registry at " + url + " does not answer (" + reason + ")", cause);
    }
  }

  /** It logs in by the environment, or by the registry's settings in Kafka's client file. */
  public SchemaRegistry(URI url, String topic, Map<String, String> clientProperties) {
    this(
        url,
        topic + "-value",
        RegistryAccess.of(url, clientProperties, System.getenv(Pipeline.REGISTRY_AUTH_VARIABLE)));
  }

  private SchemaRegistry(URI url, String subject, RegistryAccess access) {
    this.url = url;
    this.subject = subject;
    this.access = access;
  }

  public SchemaRegistry forKeys() {
    return new SchemaRegistry(url, subject.replaceFirst("-value$", "-key"), access);
  }

  public static Optional<SchemaRegistry> of(
      Pipeline pipeline, String topic, Map<String, String> clientProperties) {
    return Optional.ofNullable(pipeline.registry())
        .map(url -> new SchemaRegistry(url.resolve(), topic, clientProperties));
  }

  /**
   * A lookup from schema id to what {@code ofAvro} makes of that schema, or {@code ofJson} gives
   * for a JSON Schema, cached by id. It is for one thread, and for records written before this
   * call. It throws {@link BadValueException} for an id that is unknown or unusable.
   */
  public <T> IntFunction<T> byId(Function<WriterSchema, T> ofAvro, Supplier<T> ofJson) {

    Instant started = TIME.instant();
    Map<Integer, Supplier<T>> prepared = new HashMap<>();
    Function<Integer, Supplier<T>> ask =
        id -> {
          try {
            return Suppliers.ofInstance(schema(id, started).map(ofAvro).orElseGet(ofJson));
          } catch (BadValueException e) {
            return () -> {
              throw e;
            };
          }
        };
    return id -> prepared.computeIfAbsent(id, ask).get();
  }

  /** The id of a schema under the topic's subject, registering it if it is new. */
  public int register(Schema schema) {
    String body = JsonNodeFactory.instance.objectNode().put("schema", schema.toString()).toString();
    Reply reply =
        call(
            HttpRequest.newBuilder(address("/subjects/" + subject + "/versions"))
                .header("Content-Type", RegistryHttp.MEDIA_TYPE)
                .POST(HttpRequest.BodyPublishers.ofString(body)));
    if (reply.status() != 200 || !reply.body().path("id").canConvertToInt()) {
      throw refusal(reply);
    }
    return reply.body().get("id").asInt();
  }

  public boolean answers() {
    try {
      Reply unused = probe();
      return true;
    } catch (UnavailableException e) {
      return false;
    }
  }

  /** Empty for a JSON Schema, which is not needed to read a record. */
  private Optional<WriterSchema> schema(int id, Instant writtenBefore) {
    // Ids repeat between a registry's contexts, and the subject says which is meant.
    String path = "/schemas/ids/" + id;
    URI inContext = address(path + "?subject=" + subject);
    if (KNOWN.containsKey(inContext)) {
      return KNOWN.get(inContext);
    }
    // A replica may not yet have what a producer has just registered with the leader.
    Reply reply = get(inContext);
    while (isNotFound(reply) && TIME.instant().isBefore(lagDeadline(inContext, writtenBefore))) {
      TIME.sleep(REQUEST_INTERVAL);
      reply = get(inContext);
    }
    // Some registries look only under the subject, and producers may name theirs by the record.
    Optional<WriterSchema> schema =
        parse(id, require(id, isNotFound(reply) ? get(address(path)) : reply));
    KNOWN.put(inContext, schema);
    return schema;
  }

  private static Instant lagDeadline(URI address, Instant writtenBefore) {
    Instant since = UNKNOWN_SINCE.computeIfAbsent(address, unused -> writtenBefore);
    return Comparators.min(since, writtenBefore).plus(MAX_REPLICA_LAG);
  }

  private Optional<WriterSchema> parse(int id, JsonNode registered) {
    String type = registered.path("schemaType").asText("AVRO");
    boolean isJson = type.equals("JSON");
    if (!isJson && !type.equals("AVRO")) {
      throw unknown(id);
    }
    EncryptionRules rules = new EncryptionRules(registered);
    if (rules.coverWholeRecord() || (isJson && rules.coverSomeField())) {
      throw new BadValueException(
          "the record is encrypted by a rule of its schema, and Kiosko cannot decrypt");
    }
    if (isJson) {
      return Optional.empty();
    }
    // Writers in other languages register names and defaults that Java's parser would refuse.
    Schema.Parser parser =
        new Schema.Parser(NameValidator.NO_VALIDATION).setValidateDefaults(false);
    try {
      return Optional.of(
          new WriterSchema(parse(id, registered, parser, new HashSet<>()), rules::cover));
    } catch (UnavailableException | RefusedException | BadValueException e) {
      throw e;
    } catch (RuntimeException e) {
      throw new BadValueException(
          "the schema with the id %d is not valid Avro: %s", id, oneLine(Causes.reason(e)));
    }
  }

  private Schema parse(int id, JsonNode registered, Schema.Parser parser, Set<String> parsed) {
    for (JsonNode reference : registered.path("references")) {
      String name = UrlEscapers.urlPathSegmentEscaper().escape(reference.path("subject").asText());
      int version = reference.path("version").asInt();
      String path = format("/subjects/%s/versions/%d?deleted=true", name, version);
      if (parsed.add(reference.path("name").asText(path))) {
        Schema unused = parse(id, require(id, get(address(path))), parser, parsed);
      }
    }
    return parser.parse(registered.path("schema").asText());
  }

  /** A refusal makes a record malformed only if the registry serves our other requests. */
  private JsonNode require(int id, Reply reply) {
    if (reply.status() == 200 && reply.body().has("schema")) {
      return reply.body();
    }
    if (isNotFound(reply)) {
      throw unknown(id);
    }
    if (reply.status() == 401 || !reply.body().has("error_code") || probe().status() != 200) {
      throw refusal(reply);
    }
    throw new BadValueException(
        "%srefuses the schema with the id %d (HTTP %d: %s)",
        ANSWER, id, reply.status(), oneLine(reply.body().path("message").asText()));
  }

  private static boolean isNotFound(Reply reply) {
    return reply.status() == 404 && NOT_FOUND.contains(reply.body().path("error_code").asInt());
  }

  private static BadValueException unknown(int id) {
    return new BadValueException(ANSWER + "has no Avro or JSON schema with the id " + id);
  }

  private RefusedException refusal(Reply reply) {
    if (reply.status() == 401 || reply.status() == 403) {
      return new RefusedException(
          "The schema registry at %s refused the credentials (HTTP %d). Set %s to USER:PASSWORD, or give this registry's settings in %s.",
          url, reply.status(), Pipeline.REGISTRY_AUTH_VARIABLE, COMMAND_CONFIG);
    }
    return new RefusedException(
        "The schema registry at %s answered HTTP %d: %s.",
        url,
        reply.status(),
        oneLine(reply.body().path("message").asText("check registry in the pipeline file")));
  }

  private Reply probe() {
    return get(address("/schemas/types"));
  }

  private Reply get(URI address) {
    return call(HttpRequest.newBuilder(address));
  }

  private Reply call(HttpRequest.Builder request) {
    return RegistryHttp.to(url, access, TIME).call(request);
  }

  private URI address(String path) {
    return URI.create(url + path);
  }
}
