package kiosko.tests.pipeline;

import static kiosko.core.text.Text.format;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.ObjectArrays;
import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.List;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import kiosko.schemas.outcome.Counts;
import kiosko.tests.fixture.Cli;
import kiosko.tests.fixture.Project;
import kiosko.tests.fixture.Shop;
import kiosko.tests.fixture.TestKafka;
import kiosko.tests.fixture.TestKeys;
import kiosko.tests.fixture.TestRegistry;
import kiosko.tests.fixture.TestTokens;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A registry behind a private CA and a login, reached by a client file as Confluent gives it. */
class RegistryAccessTest {
  private static final String SECRET = "correct-horse";
  private static final String SALE =
      "{\"type\": \"record\", \"name\": \"Sale\", \"fields\": [{\"name\": \"id\", \"type\": \"string\"}]}";
  private static final Path KEYS = TestKeys.forLoopback(Project.scratch("keys"), SECRET);
  private static final String TRUST =
      format(
          "schema.registry.ssl.truststore.location=%s%nschema.registry.ssl.truststore.password=%s%n",
          KEYS, SECRET);

  @AutoClose private final Shop shop = new Shop(1);
  @AutoClose private final TestTokens tokens = new TestTokens();
  @AutoClose private TestRegistry registry;

  @BeforeEach
  void startRegistryWithTls() throws GeneralSecurityException, IOException {
    KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX");
    keys.init(KeyStore.getInstance(KEYS.toFile(), SECRET.toCharArray()), SECRET.toCharArray());
    SSLContext tls = SSLContext.getInstance("TLS");
    tls.init(keys.getKeyManagers(), null, null);
    registry = new TestRegistry(tls);
    shop.usePipeline(
        "format: confluent\nregistry: " + registry.url() + "\nfields: {id: string}\nid: id\n");
    shop.send(registry.framed(SALE, "theirs"));
  }

  @Test
  void anUntrustedCertificateIsAnErrorAndNotAnOutage() {
    assertThat(run("enrich", "").expect(2).err())
        .contains("is not trusted", "schema.registry.ssl.truststore.location");
  }

  @Test
  void produceEnrichAndVerifyLogInWithTheFilesUserAndPassword() {
    registry.requiredCredentials = "me:" + SECRET;
    String file =
        TRUST
            + "schema.registry.url="
            + registry.url()
            + "\nbasic.auth.credentials.source=USER_INFO\nbasic.auth.user.info=me:"
            + SECRET;

    run("produce", file, "--append", "--from", shop.write("sales.csv", "id\nours\n")).expect(0);
    TestKafka.awaitStable(shop.topic);
    run("enrich", file).expect(0);

    assertThat(
            run("verify", file, "--out", shop.out, "--json")
                .expect(0)
                .json()
                .get("enriched")
                .asInt())
        .isEqualTo(2);
  }

  @Test
  void aLoginForAnotherRegistryIsNotSent() {
    registry.requiredCredentials = "me:" + SECRET;
    String file =
        TRUST + "schema.registry.url=https://127.0.0.1:1\nbasic.auth.user.info=me:" + SECRET;

    run("enrich", file).expect(2);
    assertThat(shop.counts()).isEqualTo(Counts.ZERO);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "bearer.auth.credentials.source=STATIC_TOKEN\nbearer.auth.token=%1$s",
        "config.providers=file\nconfig.providers.file.class=org.apache.kafka.common.config.provider.FileConfigProvider\n"
            + "bearer.auth.token=${file:%4$s:token}",
        "bearer.auth.credentials.source=OAUTHBEARER\nbearer.auth.issuer.endpoint.url=%2$s\n"
            + "bearer.auth.client.id=shop\nbearer.auth.client.secret=%3$s"
      })
  void aBearerTokenIsGivenOrFetched(String settings) {
    registry.requiredToken = TestTokens.TOKEN;
    Path secrets = Project.write(KEYS.resolveSibling("secrets"), "token=" + TestTokens.TOKEN);

    run(
            "enrich",
            TRUST
                + settings.formatted(
                    TestTokens.TOKEN, tokens.url(), TestTokens.CLIENT_SECRET, secrets))
        .expect(0);

    assertThat(shop.enrichedRows("id")).containsExactly("theirs");
  }

  private Cli.Result run(String command, String clientFile, Object... more) {
    List<String> options =
        command.equals("enrich")
            ? List.of("--once", "--out", shop.out.toString(), "--metrics", "off", "--group", "off")
            : List.of();
    Path file = shop.write("client.properties", clientFile);
    Cli.Result result =
        Cli.call(
            ObjectArrays.concat(
                shop.command(command, options, more),
                new Object[] {"--command-config", file},
                Object.class));
    assertThat(result.out() + result.err()).doesNotContain(SECRET, TestTokens.TOKEN);
    return result;
  }
}
