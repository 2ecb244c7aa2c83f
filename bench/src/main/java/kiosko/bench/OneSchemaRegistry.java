package kiosko.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.Resources;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import kiosko.schemas.wire.JsonTree;

/** A schema registry that has only Kiosko's own schema. A job asks it once. */
final class OneSchemaRegistry implements AutoCloseable {
  static final int ID = 1;

  private final HttpServer server;

  OneSchemaRegistry() throws IOException {
    byte[] reply = JsonTree.MAPPER.writeValueAsBytes(Map.of("schema", resource("order.avsc")));
    this.server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(
        "/schemas/ids/" + ID,
        exchange -> {
          exchange.sendResponseHeaders(200, reply.length);
          exchange.getResponseBody().write(reply);
          exchange.close();
        });
    server.start();
  }

  /** Kiosko's own pipeline, with this registry. */
  Path writePipeline(Path folder) throws IOException {
    Files.createDirectories(folder);
    for (String name : List.of("order.avsc", "dim_store.csv", "dim_product.csv")) {
      Files.writeString(folder.resolve(name), resource(name));
    }
    String format =
        "format: confluent\nregistry: http://127.0.0.1:" + server.getAddress().getPort();
    return Files.writeString(
        folder.resolve("pipeline.yaml"), resource("pipeline.yaml").replace("format: avro", format));
  }

  @Override
  public void close() {
    server.stop(0);
  }

  private static String resource(String name) throws IOException {
    return Resources.toString(Resources.getResource("kiosko/pipeline/" + name), UTF_8);
  }
}
