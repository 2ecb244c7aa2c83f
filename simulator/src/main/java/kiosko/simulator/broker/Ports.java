package kiosko.simulator.broker;

import static kiosko.core.failure.Setting.PORT;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import kiosko.core.failure.Causes;
import kiosko.core.failure.RunFailedException;

/** Ports on loopback. */
public final class Ports {
  private Ports() {}

  public static int free() {
    return require(0);
  }

  /** The port itself if it is free; any free one for zero. */
  static int require(int port) {
    try (ServerSocket probe = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
      return probe.getLocalPort();
    } catch (IOException e) {
      throw new RunFailedException(
          e,
          "Port %d is in use or not allowed (%s): stop what holds it, or choose another with %s.",
          port,
          Causes.reason(e),
          PORT);
    }
  }
}
