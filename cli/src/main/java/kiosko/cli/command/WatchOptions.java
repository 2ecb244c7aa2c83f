package kiosko.cli.command;

import static java.util.Objects.requireNonNullElse;

import com.google.common.net.HostAndPort;
import java.net.InetSocketAddress;
import kiosko.core.failure.RefusedException;
import kiosko.job.metrics.GroupPosition;
import kiosko.job.metrics.JobMetrics;
import kiosko.job.metrics.MetricsServer;
import kiosko.tables.storage.OutFolder;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** How a running job shows itself to monitoring. */
final class WatchOptions {
  private static final String OFF = "off";

  @Option(
      names = "--metrics",
      paramLabel = "[HOST:]PORT",
      description =
          "Where to serve /metrics and /health, or off. Default: 127.0.0.1:9464, or any port if that is taken.")
  @Nullable String metrics;

  @Option(
      names = "--group",
      paramLabel = "NAME",
      description =
          "The consumer group that shows the job's lag, or off. Default: kiosko-TOPIC- and a hash of --out.")
  @Nullable String group;

  /** Null if it is off. */
  @Nullable MetricsServer serve(JobMetrics source) {
    if (metrics == null) {
      return MetricsServer.onLoopback(source);
    }
    return metrics.equals(OFF) ? null : MetricsServer.at(address(metrics), source);
  }

  /** Null if it is off. */
  @Nullable String group(String topic, OutFolder out) {
    return OFF.equals(group)
        ? null
        : requireNonNullElse(group, GroupPosition.defaultGroup(topic, out));
  }

  private static InetSocketAddress address(String text) {
    try {
      HostAndPort parts =
          HostAndPort.fromString(
              text.matches(":?\\d+") ? "127.0.0.1:" + text.replace(":", "") : text);
      return new InetSocketAddress(parts.getHost(), parts.getPort());
    } catch (IllegalArgumentException | IllegalStateException e) {
      throw new RefusedException(e, "--metrics takes a port, HOST:PORT or off, not %s.", text);
    }
  }
}
