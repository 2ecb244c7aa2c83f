package kiosko.schemas.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.Serializable;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Base64;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import kiosko.schemas.failure.Causes;
import kiosko.schemas.failure.RefusedException;
import kiosko.schemas.pipeline.Pipeline;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** A client for the three calls that Kiosko makes of a schema registry's REST API. */
public final class SchemaRegistry implements Serializable {
  public static final String CREDENTIALS_VARIABLE = "KIOSKO_REGISTRY_AUTH";

  /** Starts the detail of a record whose schema id was not known when it was read. */
  public static final String UNKNOWN_ID = "the registry has no Avro schema with the id ";

  private static final String MEDIA_TYPE = "application/vnd.schemaregistry.v1+json";
  private static final int SCHEMA_NOT_FOUND = 40403;
  private static final Duration TIMEOUT = Duration.ofSeconds(10);
  private static final ObjectMapper JSON = new ObjectMapper();
  // An id's schema never changes. An unknown id is not kept: it may be registered later.
  private static final Map<URI, Schema> KNOWN = new ConcurrentHashMap<>();

  private final URI url;
  private final @Nullable String credentials;

  /** The registry did not answer, which says nothing about any record. */
  public static final class UnavailableException extends RuntimeException {
    UnavailableException(URI url, String reason, @Nullable Throwable cause) {
      super("the schema registry at " + url + " does not answer (" + reason + ")", cause);
    }
  }

  private static final class Http {
    static final HttpClient CLIENT =
        HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .connectTimeout(TIMEOUT)
            .build();
  }

  public SchemaRegistry(URI url, @Nullable String credentials) {
    this.url = url;
    this.credentials = credentials;
  }

  /** The pipeline's registry, with the credentials that the environment holds. */
  public static Optional<SchemaRegistry> of(Pipeline pipeline) {
    return Optional.ofNullable(pipeline.registry())
        .map(url -> new SchemaRegistry(url, System.getenv(CREDENTIALS_VARIABLE)));
  }

  /** Empty if the registry says that it has no Avro record schema of that id. */
  public Optional<Schema> schema(int id) {
    URI address = URI.create(url + "/schemas/ids/" + id);
    Schema known = KNOWN.get(address);
    if (known != null) {
      return Optional.of(known);
    }
    Reply reply = call(HttpRequest.newBuilder(address));
    // Any other 404 comes from a wrong URL or a proxy, and must not condemn the record.
    if (reply.body().path("error_code").asInt() == SCHEMA_NOT_FOUND) {
      return Optional.empty();
    }
    String text = expect(reply, "schema").asText();
    if (!reply.body().path("schemaType").asText("AVRO").equals("AVRO")) {
      return Optional.empty();
    }
    Schema schema = new Schema.Parser().setValidateDefaults(false).parse(text);
    KNOWN.put(address, schema);
    return Optional.of(schema);
  }

  /** The id of a schema under the topic's value subject, registering it if it is new. */
  public int register(String topic, Schema schema) {
    String body = JSON.createObjectNode().put("schema", schema.toString()).toString();
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create(url + "/subjects/" + topic + "-value/versions"))
            .header("Content-Type", MEDIA_TYPE)
            .POST(HttpRequest.BodyPublishers.ofString(body));
    return expect(call(request), "id").asInt();
  }

  public boolean answers() {
    try {
      Reply unused = call(HttpRequest.newBuilder(URI.create(url + "/schemas/types")));
      return true;
    } catch (UnavailableException e) {
      return false;
    }
  }

  private record Reply(int status, JsonNode body) {}

  private JsonNode expect(Reply reply, String key) {
    if (reply.status() == 401 || reply.status() == 403) {
      throw new RefusedException(
          "The schema registry at %s refused the credentials (HTTP %d). Set %s to USER:PASSWORD.",
          url, reply.status(), CREDENTIALS_VARIABLE);
    }
    if (reply.status() != 200 || !reply.body().has(key)) {
      throw new RefusedException(
          "The schema registry at %s answered HTTP %d: %s.",
          url,
          reply.status(),
          reply.body().path("message").asText("check registry in the pipeline file"));
    }
    return reply.body().get(key);
  }

  private Reply call(HttpRequest.Builder request) {
    if (credentials != null) {
      request.header(
          "Authorization",
          "Basic " + Base64.getEncoder().encodeToString(credentials.getBytes(UTF_8)));
    }
    try {
      HttpResponse<String> response =
          Http.CLIENT.send(
              request.header("Accept", MEDIA_TYPE).timeout(TIMEOUT).build(),
              HttpResponse.BodyHandlers.ofString());
      int status = response.statusCode();
      if (status >= 500 || status == 408 || status == 429) {
        throw new UnavailableException(url, "HTTP " + status, null);
      }
      return new Reply(
          status,
          response.body().stripLeading().startsWith("{")
              ? JSON.readTree(response.body())
              : JSON.missingNode());
    } catch (IOException e) {
      throw new UnavailableException(url, Causes.reason(e), e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new UnavailableException(url, "interrupted", e);
    }
  }
}
