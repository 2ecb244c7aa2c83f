package kiosko.bench;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import kiosko.producer.generate.Catalog;
import kiosko.producer.generate.CatalogFiles;
import kiosko.producer.generate.DataSet;
import kiosko.schemas.pipeline.PipelineFile;
import kiosko.schemas.wire.JsonTree;

/** A schema registry that has only Kiosko's own schema. A job asks it once. */
final class OneSchemaRegistry implements AutoCloseable {
  static final int ID = 1;

  private final HttpServer server;

  OneSchemaRegistry() throws IOException {
    byte[] reply =
        JsonTree.MAPPER.writeValueAsBytes(
            Map.of("schema", String.valueOf(PipelineFile.builtIn().pipeline().avroSchema())));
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
    Path file = CatalogFiles.write(DataSet.Kind.KIOSKO, Catalog.KIOSKO, "orders", folder);
    String format =
        "format: confluent\nregistry: http://127.0.0.1:" + server.getAddress().getPort();
    return Files.writeString(file, Files.readString(file).replace("format: avro", format));
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
