package kiosko.job.metrics;

import static io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter.CONTENT_TYPE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static kiosko.core.failure.Setting.METRICS;
import static kiosko.core.text.Text.oneLine;

import com.google.common.net.InetAddresses;
import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import kiosko.core.failure.Causes;
import kiosko.core.failure.RefusedException;

/**
 * Serves {@code /metrics} and {@code /health}. The Prometheus client's own server answers 500 to a
 * scraper that prefers protobuf, unless that format's library is there too.
 */
public final class MetricsServer implements AutoCloseable {
  private static final int DEFAULT_PORT = 9464;

  private final HttpServer server;
  // A client that stalls in mid-request must not block the health check.
  private final ExecutorService threads = Executors.newCachedThreadPool();

  private MetricsServer(InetSocketAddress address, JobMetrics metrics) throws IOException {
    this.server = HttpServer.create(address, 0);
    server.setExecutor(threads);
    server.createContext("/", exchange -> answer(exchange, metrics));
    server.start();
  }

  public static MetricsServer at(InetSocketAddress address, JobMetrics metrics) {
    try {
      return new MetricsServer(address, metrics);
    } catch (IOException e) {
      throw new RefusedException(
          e,
          "Cannot serve metrics at %s:%d: %s. Choose another %s, or off.",
          address.getHostString(),
          address.getPort(),
          Causes.reason(e),
          METRICS);
    }
  }

  /** At the default port, or at any free one if that is taken. */
  public static MetricsServer onLoopback(JobMetrics metrics) {
    try {
      return new MetricsServer(
          new InetSocketAddress(InetAddress.getLoopbackAddress(), DEFAULT_PORT), metrics);
    } catch (IOException taken) {
      return at(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), metrics);
    }
  }

  public String url() {
    InetSocketAddress address = server.getAddress();
    String host = InetAddresses.toUriString(address.getAddress());
    return "http://" + host + ":" + address.getPort() + "/metrics";
  }

  @Override
  public void close() {
    server.stop(0);
    threads.shutdownNow();
  }

  private static void answer(HttpExchange exchange, JobMetrics metrics) throws IOException {
    switch (exchange.getRequestURI().getPath()) {
      case "/metrics" -> reply(exchange, 200, metrics.exposition());
      case "/health" -> replyHealth(exchange, metrics.condition());
      default -> reply(exchange, 404, "Try /metrics or /health.\n");
    }
  }

  /** Probes compare the body of a 200 whole, so only a 503 has the reason on a second line. */
  private static void replyHealth(HttpExchange exchange, JobCondition condition)
      throws IOException {
    Headers headers = exchange.getResponseHeaders();
    condition
        .waiting()
        .ifPresent(wait -> headers.set("Kiosko-Waiting-Since", wait.since().toString()));
    String state = condition.phase().label() + "\n";
    if (condition.phase().isHealthy()) {
      reply(exchange, 200, state);
    } else {
      reply(exchange, 503, state + oneLine(condition.waiting().orElseThrow().toString()) + "\n");
    }
  }

  private static void reply(HttpExchange exchange, int status, String text) throws IOException {
    try (exchange) {
      byte[] body = text.getBytes(UTF_8);
      boolean headersOnly = exchange.getRequestMethod().equals("HEAD");
      exchange.getResponseHeaders().set("Content-Type", CONTENT_TYPE);
      exchange.sendResponseHeaders(status, headersOnly ? -1 : body.length);
      if (!headersOnly) {
        exchange.getResponseBody().write(body);
      }
    }
  }
}
