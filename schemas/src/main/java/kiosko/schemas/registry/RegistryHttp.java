package kiosko.schemas.registry;

import static kiosko.core.failure.Setting.COMMAND_CONFIG;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.primitives.Longs;
import java.io.IOException;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import kiosko.core.failure.Causes;
import kiosko.core.failure.RefusedException;
import kiosko.core.time.Time;

/** Requests to a schema registry. One that gets no answer throws; any answer is returned. */
final class RegistryHttp {
  static final String MEDIA_TYPE = "application/vnd.schemaregistry.v1+json";
  private static final Duration TIMEOUT = Duration.ofSeconds(10);
  private static final long MAX_TOKEN_SECONDS = Duration.ofDays(1).toSeconds();
  private static final ObjectMapper JSON = new ObjectMapper();
  // Every Spark task has a copy of the registry, and they share the connections and the token.
  private static final Map<List<Object>, RegistryHttp> SHARED = new ConcurrentHashMap<>();

  record Reply(int status, JsonNode body) {}

  private final URI url;
  private final RegistryAccess access;
  private final Time time;
  private final HttpClient client;
  private String token = "";
  private Instant renewAt = Instant.MIN;

  private RegistryHttp(URI url, RegistryAccess access, Time time) {
    HttpClient.Builder builder =
        HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).connectTimeout(TIMEOUT);
    access.tls().ifPresent(builder::sslContext);
    this.url = url;
    this.access = access;
    this.time = time;
    this.client = builder.build();
  }

  static RegistryHttp to(URI url, RegistryAccess access, Time time) {
    return SHARED.computeIfAbsent(
        List.of(url, access), unused -> new RegistryHttp(url, access, time));
  }

  Reply call(HttpRequest.Builder request) {
    Map<String, String> headers = access.headers(this::token);
    try {
      headers.forEach(request::header);
    } catch (IllegalArgumentException quotesTheSecret) {
      throw new RefusedException(
          "A bearer.auth setting for the schema registry holds a line break or a control character.");
    }
    return send(request.header("Accept", MEDIA_TYPE));
  }

  private synchronized String token() {
    if (time.instant().isAfter(renewAt)) {
      Reply reply = send(access.tokenRequest());
      if (!reply.body.hasNonNull("access_token")) {
        throw new RefusedException(
            "The token endpoint for the schema registry answered HTTP %d, with no token. Check the bearer.auth settings.",
            reply.status);
      }
      token = reply.body.get("access_token").asText();
      long lifetime = reply.body.path("expires_in").asLong();
      renewAt =
          time.instant().plusSeconds(Longs.constrainToRange(lifetime, 0, MAX_TOKEN_SECONDS) / 2);
    }
    return token;
  }

  private Reply send(HttpRequest.Builder request) {
    // A request's own timeout ends with the reply's headers, and so misses a body that stalls.
    Future<HttpResponse<String>> pending =
        client.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString());
    try {
      HttpResponse<String> response = pending.get(TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
      int status = response.statusCode();
      if (status >= 500 || status == 408 || status == 429) {
        throw new SchemaRegistry.UnavailableException(url, "HTTP " + status, null);
      }
      boolean isJson = response.body().stripLeading().startsWith("{");
      return new Reply(status, isJson ? JSON.readTree(response.body()) : JSON.missingNode());
    } catch (TimeoutException e) {
      throw new SchemaRegistry.UnavailableException(url, "timed out", e);
    } catch (ExecutionException | IOException e) {
      if (Causes.has(e, CertificateException.class)) {
        throw new RefusedException(
            e,
            "The certificate of the schema registry at %s is not trusted: %s. Name its CA under schema.registry.ssl.truststore.location in %s.",
            url,
            Causes.reason(e),
            COMMAND_CONFIG);
      }
      // Java gives a refused connection no message.
      String reason = Causes.has(e, ConnectException.class) ? "cannot connect" : Causes.reason(e);
      throw new SchemaRegistry.UnavailableException(url, reason, e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new SchemaRegistry.UnavailableException(url, "interrupted", e);
    } finally {
      pending.cancel(true);
    }
  }
}
