package kiosko.tests.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static kiosko.core.text.Text.format;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import kiosko.simulator.broker.EmbeddedBroker;
import kiosko.tests.fixture.Cli;
import kiosko.tests.fixture.Project;
import kiosko.tests.fixture.Shop;
import kiosko.tests.fixture.TestKeys;
import kiosko.tests.fixture.TestPlugin;
import kiosko.tests.fixture.TestPorts;
import kiosko.tests.fixture.TestRegistry;
import kiosko.tests.fixture.TestSparkCluster;
import kiosko.tests.fixture.TestTokens;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ScramCredentialInfo;
import org.apache.kafka.clients.admin.ScramMechanism;
import org.apache.kafka.clients.admin.UserScramCredentialUpsertion;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.config.provider.FileConfigProvider;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginCallbackHandler;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class SecurityTest {
  private static final String PASSWORD = "correct-horse-battery";

  private static final Path FOLDER = Project.scratch("secure");
  private static final int PORT = TestPorts.reserve();
  private static final String OAUTH_MODULE = OAuthBearerLoginModule.class.getName();
  private static final String OAUTH_HANDLER = OAuthBearerLoginCallbackHandler.class.getName();
  @AutoClose private static final TestTokens TOKENS = new TestTokens();
  private static EmbeddedBroker broker;

  @BeforeAll
  static void startBrokerWithTlsAndSasl() {
    TestKeys.forLoopback(FOLDER, PASSWORD);
    int plain = TestPorts.reserve();
    int controller = TestPorts.reserve();
    broker =
        EmbeddedBroker.prepare(
            FOLDER,
            plain,
            Uuid.randomUuid().toString(),
            Map.of(
                "listeners",
                format(
                    "PLAINTEXT://127.0.0.1:%d,CONTROLLER://127.0.0.1:%d,SECURE://127.0.0.1:%d",
                    plain, controller, PORT),
                "controller.quorum.voters",
                "1@127.0.0.1:" + controller,
                "listener.security.protocol.map",
                "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SECURE:SASL_SSL",
                "sasl.enabled.mechanisms",
                "PLAIN,SCRAM-SHA-256,OAUTHBEARER",
                "listener.name.secure.oauthbearer.sasl.jaas.config",
                OAUTH_MODULE + " required;",
                "listener.name.secure.oauthbearer.sasl.server.callback.handler.class",
                TestTokens.Validator.class.getName(),
                "listener.name.secure.plain.sasl.jaas.config",
                "org.apache.kafka.common.security.plain.PlainLoginModule required user_shop=\""
                    + PASSWORD
                    + "\";",
                "listener.name.secure.scram-sha-256.sasl.jaas.config",
                "org.apache.kafka.common.security.scram.ScramLoginModule required;",
                "ssl.keystore.location",
                FOLDER.resolve("keys.p12").toString(),
                "ssl.keystore.password",
                PASSWORD));
    broker.start();
    try (Admin admin = Admin.create(broker.connection().config(Map.of(), Map.of()))) {
      admin
          .alterUserScramCredentials(
              List.of(
                  new UserScramCredentialUpsertion(
                      "shop",
                      new ScramCredentialInfo(ScramMechanism.SCRAM_SHA_256, 4096),
                      PASSWORD)))
          .all()
          .toCompletionStage()
          .toCompletableFuture()
          .join();
    }
  }

  @AfterAll
  static void stopBroker() {
    broker.close();
  }

  @Test
  void everyCommandWorksOverSaslAndTlsAndNoSecretIsLeftAnywhere() throws Exception {
    try (Shop shop = new Shop(0);
        TestRegistry registry = new TestRegistry()) {
      registry.requiredCredentials = "shop:" + PASSWORD;
      shop.edit(
          "pipeline.yaml",
          yaml -> yaml.replace("format: avro", "format: confluent\nregistry: " + registry.url()));
      Map<String, String> environment =
          Map.of(
              "KIOSKO_REGISTRY_AUTH",
              registry.requiredCredentials,
              "KIOSKO_PIPELINE",
              "pipeline.yaml",
              "KIOSKO_BOOTSTRAP_SERVERS",
              "127.0.0.1:" + PORT,
              "KIOSKO_JAVA_OPTS",
              Cli.QUICK_JVM + " -Dkiosko.log.level=debug");
      Function<List<Object>, Cli> kiosko =
          arguments -> new Cli(Project.LAUNCHER, shop.folder, environment, arguments.toArray());
      Path plain =
          properties(
              "PLAIN",
              "plain.PlainLoginModule required username=\"shop\" password=\"" + PASSWORD + "\";");
      Path scram =
          properties(
              "SCRAM-SHA-256",
              "scram.ScramLoginModule required username=shop password='" + PASSWORD + "';",
              "basic.auth.user.info=shop:" + PASSWORD,
              "unheard.of=" + PASSWORD);
      List<String> seen = new ArrayList<>();

      seen.add(
          kiosko
              .apply(List.of("produce", "--orders", 400, "--command-config", plain))
              .finish()
              .expect(0)
              .toString());
      int ui = TestPorts.reserve();
      try (Cli job =
          kiosko.apply(
              List.of(
                  "enrich",
                  "--out",
                  "out",
                  "--command-config",
                  scram,
                  "--conf",
                  "spark.ui.port=" + ui))) {
        job.awaitOutput("total 400");
        seen.addAll(pagesOfUi(ui));
        seen.addAll(filesUnder(shop.folder.resolve("out")));
        seen.add(job.stop().expect(0).toString());
      }
      seen.add(
          kiosko
              .apply(List.of("verify", "--out", "out", "--command-config", scram))
              .finish()
              .expect(0)
              .toString());

      assertThat(linesWith(seen, "sasl.jaas.config = [hidden]")).isNotEmpty();
      assertThat(linesWith(seen, PASSWORD)).isEmpty();
    }
  }

  @Test
  void aWrongOrMistypedLoginIsNamedButNotRepeated() {
    Map.of(
            "plain.PlainLoginModule required username=\"shop\" password=\"wrong-secret\";",
            "refused this client",
            "plain.PlainLoginModule required username=shop password=my wrong-secret;",
            "sasl.jaas.config is missing or not well formed")
        .forEach(
            (login, message) ->
                assertThat(
                        Cli.call(
                                "produce",
                                "--bootstrap-server",
                                "127.0.0.1:" + PORT,
                                "--command-config",
                                properties("PLAIN", login))
                            .expect(2)
                            .err())
                    .contains(message)
                    .doesNotContain("wrong-secret"));
  }

  @Test
  void oauthWorksFromAnOrdinaryClientFile() {
    Path token = Project.write(FOLDER.resolve("token"), TestTokens.TOKEN);
    Path vault =
        Project.write(
            FOLDER.resolve("vault"),
            "url=" + TOKENS.url() + "?from=vault\nsecret=" + TestTokens.CLIENT_SECRET);

    Stream.of(
            oauth(OAUTH_MODULE, OAUTH_HANDLER),
            oauth(OAUTH_MODULE, OAUTH_HANDLER, "sasl.oauthbearer.token.endpoint.url=file:" + token),
            oauth(
                OAUTH_MODULE,
                OAUTH_HANDLER,
                "config.providers=file",
                "config.providers.file.class=" + FileConfigProvider.class.getName(),
                "sasl.jaas.config=" + OAUTH_MODULE + " required;",
                "sasl.oauthbearer.token.endpoint.url=${file:" + vault + ":url}",
                "sasl.oauthbearer.client.credentials.client.id=shop",
                "sasl.oauthbearer.client.credentials.client.secret=${file:" + vault + ":secret}"))
        .forEach(file -> produce(file).expect(0));

    assertThat(System.getProperty("org.apache.kafka.sasl.oauthbearer.allowed.urls").split(","))
        .containsExactlyInAnyOrder(TOKENS.url(), TOKENS.url() + "?from=vault", "file:" + token);
  }

  @Test
  void aClientSecretThatTheTokenEndpointRefusesIsNamedButNotRepeated() {
    Path file =
        oauth(
            OAUTH_MODULE,
            OAUTH_HANDLER,
            "sasl.oauthbearer.client.credentials.client.id=shop",
            "sasl.oauthbearer.client.credentials.client.secret=wrong-secret");

    assertThat(produce(file).expect(2).err())
        .contains("invalid_client")
        .doesNotContain("wrong-secret");
  }

  @Test
  void aClassThatIsMissingIsNamedWithTheWayToAddIt() {
    assertThat(produce(oauth(TestPlugin.LOGIN_MODULE, OAUTH_HANDLER)).expect(2).err())
        .contains("sasl.jaas.config", TestPlugin.LOGIN_MODULE, "KIOSKO_PLUGINS")
        .doesNotContain(TestTokens.CLIENT_SECRET);
    assertThat(produce(oauth(OAUTH_MODULE, TestPlugin.HANDLER)).expect(2).err())
        .contains("sasl.login.callback.handler.class", TestPlugin.HANDLER, "KIOSKO_PLUGINS");
  }

  @Test
  void aPluginLogsInWithOauthOnTheDriverAndTheExecutorsAndNoSecretIsLeftAnywhere()
      throws IOException {
    Path file =
        oauth(
            TestPlugin.LOGIN_MODULE,
            TestPlugin.HANDLER,
            "acme.pin=" + TestPlugin.PIN,
            "basic.auth.user.info=shop:" + PASSWORD,
            "schema.registry.basic.auth.user.info=shop:" + PASSWORD);
    Path logging =
        Project.write(
            FOLDER.resolve("log4j2.properties"),
            """
            appender.all.type = Console
            appender.all.name = all
            appender.all.layout.type = PatternLayout
            appender.all.layout.pattern = %level %logger{1} %message%n
            rootLogger.level = debug
            rootLogger.appenderRef.all.ref = all
            """);
    try (Shop shop = new Shop(0);
        TestSparkCluster cluster = new TestSparkCluster()) {
      Map<String, String> environment =
          Map.of(
              "KIOSKO_PLUGINS", TestPlugin.FOLDER.toString(), "KIOSKO_PIPELINE", "pipeline.yaml");
      Function<List<Object>, Cli> kiosko =
          arguments ->
              new Cli(
                  Project.LAUNCHER,
                  shop.folder,
                  environment,
                  Stream.concat(arguments.stream(), Stream.of("--command-config", file)).toArray());
      int ui = TestPorts.reserve();
      List<String> seen = new ArrayList<>();

      seen.add(kiosko.apply(List.of("produce", "--orders", 400)).finish().expect(0).toString());
      try (Cli job =
          kiosko.apply(
              List.of(
                  "enrich",
                  "--out=out",
                  "--master=" + cluster.url(),
                  "--conf=spark.cores.max=1",
                  "--conf=spark.executor.extraJavaOptions="
                      + Cli.QUICK_JVM
                      + " -Dlog4j2.configurationFile="
                      + logging.toUri(),
                  "--conf=spark.ui.port=" + ui))) {
        job.awaitOutput("total 400");
        seen.addAll(pagesOfUi(ui));
        seen.addAll(filesUnder(shop.folder.resolve("out")));
        seen.add(job.stop().expect(0).toString());
      }
      List<String> ofExecutors = filesUnder(cluster.workFolder());
      seen.addAll(ofExecutors);

      assertThat(linesWith(ofExecutors, "DEBUG NetworkClient")).isNotEmpty();
      assertThat(
              linesWith(seen, PASSWORD, TestTokens.CLIENT_SECRET, TestTokens.TOKEN, TestPlugin.PIN))
          .isEmpty();
    }
  }

  private static List<String> linesWith(List<String> texts, String... parts) {
    return texts.stream()
        .flatMap(String::lines)
        .filter(line -> Stream.of(parts).anyMatch(line::contains))
        .toList();
  }

  private static Cli.Result produce(Path clientFile) {
    return Cli.call(
        "produce", "--orders", 1, "--topic", UUID.randomUUID(), "--command-config", clientFile);
  }

  private static Path oauth(String loginModule, String handler, String... more) {
    return clientFile(
        "OAUTHBEARER",
        format(
            "%s required clientId='shop' clientSecret='%s';",
            loginModule, TestTokens.CLIENT_SECRET),
        "sasl.login.callback.handler.class=" + handler,
        "sasl.oauthbearer.token.endpoint.url=" + TOKENS.url(),
        String.join("\n", more));
  }

  private static Path properties(String mechanism, String login, String... more) {
    return clientFile(mechanism, "org.apache.kafka.common.security." + login, more);
  }

  /** Of two lines with one key, the later counts. */
  private static Path clientFile(String mechanism, String login, String... more) {
    return Project.write(
        FOLDER.resolve(UUID.randomUUID() + ".properties"),
        String.join(
            "\n",
            "bootstrap.servers=127.0.0.1:" + PORT,
            "security.protocol=SASL_SSL",
            "sasl.mechanism=" + mechanism,
            "sasl.jaas.config=" + login,
            "ssl.truststore.location=" + FOLDER.resolve("keys.p12"),
            "ssl.truststore.password=" + PASSWORD,
            String.join("\n", more)));
  }

  private static List<String> pagesOfUi(int port) throws IOException {
    String api =
        "api/v1/applications/"
            + new ObjectMapper().readTree(page(port, "api/v1/applications")).at("/0/id").asText();
    List<String> pages = new ArrayList<>();
    for (String path :
        List.of(
            "environment/",
            "SQL/",
            "SQL/execution/?id=0",
            "jobs/",
            "StreamingQuery/",
            api + "/environment",
            api + "/sql?details=true&planDescription=true")) {
      pages.add(page(port, path));
    }
    assertThat(pages.get(pages.size() - 1)).contains("BroadcastHashJoin");
    return pages;
  }

  private static String page(int port, String path) throws IOException {
    try (InputStream body =
        URI.create("http://127.0.0.1:" + port + "/" + path).toURL().openStream()) {
      return new String(body.readAllBytes(), UTF_8);
    }
  }

  private static List<String> filesUnder(Path folder) throws IOException {
    List<String> contents = new ArrayList<>();
    try (Stream<Path> files = Files.walk(folder)) {
      for (Path file :
          files
              .filter(Files::isRegularFile)
              .filter(path -> !path.toString().endsWith(".jar"))
              .toList()) {
        try (InputStream bytes =
            file.toString().endsWith(".gz")
                ? new GZIPInputStream(Files.newInputStream(file))
                : Files.newInputStream(file)) {
          contents.add(new String(bytes.readAllBytes(), StandardCharsets.ISO_8859_1));
        }
      }
    }
    return contents;
  }
}
