package kiosko.schemas.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import com.google.common.collect.Maps;
import java.io.Serializable;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URLEncoder;
import java.net.http.HttpRequest;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;
import kiosko.core.failure.Causes;
import kiosko.core.failure.RefusedException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.types.Password;
import org.apache.kafka.common.security.JaasContext;
import org.apache.kafka.common.security.ssl.DefaultSslEngineFactory;
import org.jspecify.annotations.Nullable;

/**
 * How to log in to a schema registry and whom to trust: the settings of Confluent's clients, from
 * the same file as Kafka's. They hold secrets: never print them.
 */
record RegistryAccess(Map<String, String> settings) implements Serializable {
  private static final String PREFIX = "schema.registry.";
  private static final Map<String, String> HEADERS =
      Map.of(
          "target-sr-cluster", "bearer.auth.logical.cluster",
          "Confluent-Identity-Pool-Id", "bearer.auth.identity.pool.id");
  private static final String USER_INFO = "basic.auth.user.info";
  private static final String TOKEN_ENDPOINT = "bearer.auth.issuer.endpoint.url";
  private static final int MAX_PORT = 65_535;

  /** {@code credentials} come from the environment, and override the file's. */
  static RegistryAccess of(
      URI registry, Map<String, String> written, @Nullable String credentials) {
    requireHttp(registry, "The schema registry's URL");
    // Kafka's own class resolves the variables of config.providers.
    Map<String, String> file =
        new AbstractConfig(new ConfigDef(), written, false).originalsStrings();
    Map<String, String> settings = new HashMap<>();
    Splitter commas = Splitter.on(',').trimResults().omitEmptyStrings();
    String urls = file.getOrDefault(PREFIX + "url", "");
    List<URI> named = commas.splitToStream(urls).map(RegistryAccess::url).toList();
    Optional<URI> same = named.stream().filter(url -> isSameServer(url, registry)).findFirst();
    // What is meant for one registry is never sent to another.
    if (named.isEmpty() || same.isPresent()) {
      settings.putAll(Maps.filterKeys(file, key -> key.matches("(basic|bearer)\\.auth\\..*")));
      Maps.filterKeys(file, key -> key.startsWith(PREFIX))
          .forEach((key, value) -> settings.put(key.substring(PREFIX.length()), value));
      settings.replaceAll((key, value) -> value.strip());
      settings.values().removeIf(String::isEmpty);
      same.map(URI::getUserInfo).ifPresent(login -> settings.putIfAbsent(USER_INFO, login));
      if ("SASL_INHERIT".equals(settings.get("basic.auth.credentials.source"))) {
        settings.put(USER_INFO, saslLogin(file));
      }
    }
    if (credentials != null && !credentials.isEmpty()) {
      settings.keySet().removeIf(key -> key.startsWith("bearer."));
      settings.put(USER_INFO, credentials);
    }
    String source = settings.getOrDefault("bearer.auth.credentials.source", "STATIC_TOKEN");
    if (!source.equals("STATIC_TOKEN") && !source.equals("OAUTHBEARER")) {
      throw new RefusedException(
          "bearer.auth.credentials.source cannot be %s. Use STATIC_TOKEN or OAUTHBEARER.", source);
    }
    return new RegistryAccess(Map.copyOf(settings));
  }

  /** {@code tokens} gives an access token for the settings of OAuth's client credentials. */
  Map<String, String> headers(Supplier<String> tokens) {
    Map<String, String> headers =
        new HashMap<>(Maps.transformValues(HEADERS, key -> settings.getOrDefault(key, "")));
    headers.values().removeIf(String::isEmpty);
    String token =
        "OAUTHBEARER".equals(settings.get("bearer.auth.credentials.source"))
            ? tokens.get()
            : settings.get("bearer.auth.token");
    String login = settings.get(USER_INFO);
    if (token != null) {
      headers.put("Authorization", "Bearer " + token);
    } else if (login != null) {
      headers.put("Authorization", basic(login));
    }
    return headers;
  }

  /** OAuth's request for a token, by the client credentials grant. */
  HttpRequest.Builder tokenRequest() {
    String scope = settings.get("bearer.auth.scope");
    String form =
        "grant_type=client_credentials"
            + (scope == null ? "" : "&scope=" + URLEncoder.encode(scope, UTF_8));
    URI endpoint = url(required(TOKEN_ENDPOINT));
    requireHttp(endpoint, TOKEN_ENDPOINT);
    return HttpRequest.newBuilder(endpoint)
        .header(
            "Authorization",
            basic(required("bearer.auth.client.id") + ":" + required("bearer.auth.client.secret")))
        .header("Content-Type", "application/x-www-form-urlencoded")
        .POST(HttpRequest.BodyPublishers.ofString(form));
  }

  /** Kafka's own class loads the key and trust stores, so the settings mean what they do there. */
  Optional<SSLContext> tls() {
    Map<String, String> ssl = Maps.filterKeys(settings, key -> key.startsWith("ssl."));
    if (ssl.isEmpty()) {
      return Optional.empty();
    }
    try (DefaultSslEngineFactory stores = new DefaultSslEngineFactory()) {
      stores.configure(new ConfigDef().withClientSslSupport().parse(ssl));
      return Optional.of(stores.sslContext());
    } catch (KafkaException e) {
      throw new RefusedException(
          e, "Cannot use the schema.registry.ssl settings: %s.", Causes.reason(e));
    }
  }

  @Override
  public String toString() {
    return settings.keySet().toString();
  }

  private String required(String key) {
    return Optional.ofNullable(settings.get(key))
        .orElseThrow(() -> new RefusedException("OAUTHBEARER for the registry needs %s.", key));
  }

  private static String basic(String login) {
    return "Basic " + Base64.getEncoder().encodeToString(login.getBytes(UTF_8));
  }

  @SuppressWarnings("UnusedException") // The cause quotes the line, which holds a password.
  private static String saslLogin(Map<String, String> file) {
    Password line = new Password(file.getOrDefault("sasl.jaas.config", ""));
    try {
      JaasContext jaas = JaasContext.loadClientContext(Map.of("sasl.jaas.config", line));
      Map<String, ?> options = jaas.configurationEntries().get(0).getOptions();
      return options.get("username") + ":" + options.get("password");
    } catch (IllegalArgumentException | KafkaException quotesTheSecret) {
      throw new RefusedException(
          "SASL_INHERIT for the registry needs sasl.jaas.config, which is missing or not well formed.");
    }
  }

  /** The message leaves the URL out, since it may hold a password. */
  private static void requireHttp(URI url, String what) {
    if (!String.valueOf(url.getScheme()).matches("(?i)https?")
        || url.getHost() == null
        || url.getPort() > MAX_PORT) {
      throw new RefusedException(
          "%s needs http or https, a valid host and a port up to %d, as in http://localhost:8081.",
          what, MAX_PORT);
    }
  }

  private static boolean isSameServer(URI one, URI other) {
    return String.valueOf(one.getHost()).equalsIgnoreCase(other.getHost())
        && String.valueOf(one.getScheme()).equalsIgnoreCase(other.getScheme())
        && port(one) == port(other);
  }

  private static int port(URI url) {
    return url.getPort() >= 0 ? url.getPort() : "https".equals(url.getScheme()) ? 443 : 80;
  }

  private static URI url(String text) {
    try {
      return new URI(text);
    } catch (URISyntaxException e) {
      // Not with its cause, which would show a password in the URL.
      throw new RefusedException(
          "A URL for the schema registry in the client file is not valid: %s.", e.getReason());
    }
  }
}
