package kiosko.job.watch;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.net.HostAndPort;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import kiosko.schemas.failure.Causes;
import kiosko.schemas.failure.RefusedException;

/** Serves {@code /metrics} and {@code /health}. */
public final class MetricsServer implements AutoCloseable {
  private static final int USUAL_PORT = 9464;

  private final HttpServer server;
  private final JobMetrics metrics;
  // A client that stalls in mid-request must not block the health check.
  private final ExecutorService threads = Executors.newCachedThreadPool();

  private MetricsServer(InetSocketAddress address, JobMetrics metrics) throws IOException {
    this.metrics = metrics;
    this.server = HttpServer.create(address, 0);
    server.setExecutor(threads);
    server.createContext("/", this::answer);
    server.start();
  }

  public static MetricsServer at(InetSocketAddress address, JobMetrics metrics) {
    try {
      return new MetricsServer(address, metrics);
    } catch (IOException e) {
      throw new RefusedException(
          e,
          "Cannot serve metrics at %s:%d: %s. Choose another --metrics, or off.",
          address.getHostString(),
          address.getPort(),
          Causes.reason(e));
    }
  }

  /** At the usual port, or at any if another job has that. */
  public static MetricsServer onLoopback(JobMetrics metrics) {
    try {
      return new MetricsServer(
          new InetSocketAddress(InetAddress.getLoopbackAddress(), USUAL_PORT), metrics);
    } catch (IOException taken) {
      return at(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), metrics);
    }
  }

  public String url() {
    InetSocketAddress address = server.getAddress();
    return "http://"
        + HostAndPort.fromParts(
            com.google.common.net.InetAddresses.toAddrString(address.getAddress()),
            address.getPort())
        + "/metrics";
  }

  @Override
  public void close() {
    server.stop(0);
    threads.shutdownNow();
  }

  private void answer(HttpExchange exchange) throws IOException {
    switch (exchange.getRequestURI().getPath()) {
      case "/metrics" -> reply(exchange, 200, metrics.exposition());
      case "/health" -> {
        JobMetrics.Health health = metrics.health();
        reply(exchange, health.healthy() ? 200 : 503, health.state() + "\n");
      }
      default -> reply(exchange, 404, "Try /metrics or /health.\n");
    }
  }

  private static void reply(HttpExchange exchange, int status, String text) throws IOException {
    try (exchange) {
      byte[] body = text.getBytes(UTF_8);
      boolean headersOnly = exchange.getRequestMethod().equals("HEAD");
      exchange.getResponseHeaders().set("Content-Type", "text/plain; version=0.0.4; charset=utf-8");
      exchange.sendResponseHeaders(status, headersOnly ? -1 : body.length);
      if (!headersOnly) {
        exchange.getResponseBody().write(body);
      }
    }
  }
}
