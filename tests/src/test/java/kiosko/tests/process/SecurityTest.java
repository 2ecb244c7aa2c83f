package kiosko.tests.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static kiosko.schemas.text.Text.format;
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
import kiosko.simulator.broker.Ports;
import kiosko.tests.fixture.Cli;
import kiosko.tests.fixture.Project;
import kiosko.tests.fixture.Shop;
import kiosko.tests.fixture.TestRegistry;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ScramCredentialInfo;
import org.apache.kafka.clients.admin.ScramMechanism;
import org.apache.kafka.clients.admin.UserScramCredentialUpsertion;
import org.apache.kafka.common.Uuid;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class SecurityTest {
  private static final String PASSWORD = "correct-horse-battery";

  private static final Path FOLDER = Project.scratch("secure");
  private static final int PORT = Ports.free();
  private static EmbeddedBroker broker;

  @BeforeAll
  static void startBrokerWithTlsAndSasl() {
    new Cli(
            Path.of(System.getProperty("java.home"), "bin", "keytool"),
            FOLDER,
            Map.of(),
            "-genkeypair",
            "-keyalg",
            "EC",
            "-keystore",
            "keys.p12",
            "-storepass",
            PASSWORD,
            "-dname",
            "CN=test",
            "-ext",
            "san=ip:127.0.0.1")
        .finish()
        .expect(0);
    int plain = Ports.free();
    int controller = Ports.free();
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
                "PLAIN,SCRAM-SHA-256",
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
              Cli.QUICK_JVM + " -Dkiosko.log.level=info");
      Function<List<Object>, Cli> kiosko =
          arguments -> new Cli(Project.LAUNCHER, shop.folder, environment, arguments.toArray());
      Path plain =
          properties(
              "PLAIN",
              "plain.PlainLoginModule required username=\"shop\" password=\"" + PASSWORD + "\";");
      Path scram =
          properties(
              "SCRAM-SHA-256",
              "scram.ScramLoginModule required username=\"shop\" password=\"" + PASSWORD + "\";");
      List<String> seen = new ArrayList<>();

      seen.add(
          kiosko
              .apply(List.of("produce", "--orders", 400, "--command-config", plain))
              .finish()
              .expect(0)
              .toString());
      int ui = Ports.free();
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
        for (String page :
            List.of("environment/", "SQL/", "SQL/execution/?id=0", "jobs/", "StreamingQuery/")) {
          seen.add(page(ui, page));
        }
        String application =
            new ObjectMapper().readTree(page(ui, "api/v1/applications")).get(0).get("id").asText();
        seen.add(page(ui, "api/v1/applications/" + application + "/environment"));
        seen.add(
            page(
                ui,
                "api/v1/applications/" + application + "/sql?details=true&planDescription=true"));
        assertThat(seen.get(seen.size() - 1)).contains("BroadcastHashJoin");
        seen.addAll(filesUnder(shop.folder.resolve("out")));
        seen.add(job.stop().expect(0).toString());
      }
      seen.add(
          kiosko
              .apply(List.of("verify", "--out", "out", "--command-config", scram))
              .finish()
              .expect(0)
              .toString());

      assertThat(seen)
          .anyMatch(text -> text.contains("sasl.jaas.config = [hidden]"))
          .noneMatch(text -> text.contains(PASSWORD));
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

  private static Path properties(String mechanism, String login) {
    return Project.write(
        FOLDER.resolve(UUID.randomUUID() + ".properties"),
        String.join(
            "\n",
            "security.protocol=SASL_SSL",
            "sasl.mechanism=" + mechanism,
            "sasl.jaas.config=org.apache.kafka.common.security." + login,
            "ssl.truststore.location=" + FOLDER.resolve("keys.p12"),
            "ssl.truststore.password=" + PASSWORD));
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
      for (Path file : files.filter(Files::isRegularFile).toList()) {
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
