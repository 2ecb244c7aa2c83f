package kiosko.schemas.registry;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

import com.google.common.primitives.Bytes;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import kiosko.core.failure.RefusedException;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.pipeline.PipelineParser;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.wire.Framing;
import kiosko.schemas.wire.PayloadReader;
import kiosko.schemas.wire.RawRecord;
import kiosko.schemas.wire.RecordReader;
import kiosko.tests.fixture.Fuzz;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The replies come from a server of the test's own, on loopback. */
class RegistryFuzzTest {
  private static final String REPLY =
      """
      {"schema": "{\\"type\\":\\"record\\",\\"name\\":\\"shop.Sale\\",\\"fields\\":[{\\"name\\":\\"id\\",\\"type\\":\\"string\\"},{\\"name\\":\\"more\\",\\"type\\":\\"More\\"}]}",
       "references": [{"name": "shop.More", "subject": "a/b", "version": 3}],
       "metadata": {"tags": {"**.Sale.m?r*": ["PII"]}},
       "ruleSet": {"domainRules": [{"type": "ENCRYPT", "tags": ["PII"]}]}}
      """;
  private static final String REFERENCE =
      """
      {"schema": "{\\"type\\":\\"record\\",\\"name\\":\\"shop.More\\",\\"fields\\":[]}"}
      """;
  private static final Pipeline PIPELINE =
      PipelineParser.parse(
          new Pipeline.Source(
              "p", "format: confluent\nregistry: ${UNUSED}\nid: id\nfields: {id: string}", null));
  // A schema is cached for good, so each reply needs an id of its own.
  private static final AtomicInteger IDS = new AtomicInteger();

  private HttpServer server;
  private URI url;
  private volatile String reply = REPLY;

  @BeforeEach
  void start() throws IOException {
    System.setProperty("sun.net.httpserver.nodelay", "true");
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext("/", exchange -> send(exchange, reply));
    server.createContext("/subjects/a", exchange -> send(exchange, REFERENCE));
    server.start();
    url = URI.create("http://127.0.0.1:" + server.getAddress().getPort());
  }

  @AfterEach
  void stop() {
    server.stop(0);
  }

  @Test
  void schemas() {
    RecordReader reader =
        new RecordReader(
            PIPELINE, PIPELINE.fields(), registry(Map.of()), PayloadReader.Factory.PLAIN);
    new Fuzz(
            1,
            400,
            BadValueException.class,
            RefusedException.class,
            SchemaRegistry.UnavailableException.class)
        .text(
            List.of(REPLY),
            text -> {
              reply = text;
              byte[] value =
                  Bytes.concat(Framing.confluentHeader(IDS.incrementAndGet()), new byte[] {2, 'a'});
              reader.read(
                  new RawRecord(0, 0, 0, null, ByteBuffer.wrap(value), List.of()), new Object[1]);
            });
  }

  @ParameterizedTest
  @CsvSource({
    "**.Sale.m?r*, true",
    "shop.*.more, true",
    "**, true",
    "*.more, false",
    "shop?Sale.more, false",
    "shop.Sale.mor, false"
  })
  void wildcardsNameEncryptedMembers(String wildcards, boolean expected) {
    assertThat(isEncrypted(wildcards)).isEqualTo(expected);
  }

  @Test
  void manyWildcardsTakeLinearTime() {
    assertTimeoutPreemptively(
        Duration.ofSeconds(3), () -> assertThat(isEncrypted("*".repeat(20_000) + "x")).isFalse());
  }

  @Test
  void anIdThatIsNoNumberIsNotTakenForZero() {
    reply = "{\"id\": null}";

    assertThatThrownBy(() -> registry(Map.of()).register(PIPELINE.avroSchema()))
        .isInstanceOf(RefusedException.class);
  }

  @Test
  void aTokenMayLastForEver() {
    reply = "{\"access_token\": \"t\", \"expires_in\": 9223372036854775807}";

    assertThat(registry(oauth(url + "/token")).answers()).isTrue();
  }

  @Test
  void aTokenEndpointThatIsNoUrlIsNamed() {
    assertThatThrownBy(() -> registry(oauth("token")).answers())
        .isInstanceOf(RefusedException.class)
        .hasMessageContaining("bearer.auth.issuer.endpoint.url");
  }

  @Test
  void aBrokenLoginLineIsNotQuoted() {
    Map<String, String> settings =
        Map.of(
            "basic.auth.credentials.source",
            "SASL_INHERIT",
            "sasl.jaas.config",
            "Module required password=my secret;");

    assertThatThrownBy(() -> registry(settings))
        .isInstanceOf(RefusedException.class)
        .hasMessageNotContaining("secret")
        .hasNoCause();
  }

  @Test
  @Tag("slow")
  void aReplyThatStopsHalfwayTimesOut() {
    server.createContext(
        "/schemas/types",
        exchange -> {
          exchange.sendResponseHeaders(200, 100);
          exchange.getResponseBody().write('[');
          exchange.getResponseBody().flush();
        });

    assertTimeoutPreemptively(
        Duration.ofSeconds(15), () -> assertThat(registry(Map.of()).answers()).isFalse());
  }

  private boolean isEncrypted(String wildcards) {
    reply = REPLY.replace("**.Sale.m?r*", wildcards);
    return registry(Map.of())
        .byId(
            writer -> writer.isEncrypted().test(writer.schema(), writer.schema().getField("more")),
            () -> false)
        .apply(IDS.incrementAndGet());
  }

  private SchemaRegistry registry(Map<String, String> settings) {
    return new SchemaRegistry(url, "orders", settings);
  }

  private static Map<String, String> oauth(String endpoint) {
    return Map.of(
        "bearer.auth.credentials.source",
        "OAUTHBEARER",
        "bearer.auth.issuer.endpoint.url",
        endpoint,
        "bearer.auth.client.id",
        "id",
        "bearer.auth.client.secret",
        "secret");
  }

  private static void send(HttpExchange exchange, String body) throws IOException {
    try (exchange) {
      byte[] bytes = body.getBytes(UTF_8);
      exchange.sendResponseHeaders(200, bytes.length);
      exchange.getResponseBody().write(bytes);
    }
  }
}
