package kiosko.simulator.broker;

import java.net.InetSocketAddress;
import java.net.Socket;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.function.Uncheck;

/**
 * A port that is kept for a server in another process, also while that is down. A port that was
 * only seen to be free may be given to any other socket before the server binds it.
 */
public final class ReservedPort implements AutoCloseable {
  private final Socket placeholder = new Socket();

  /**
   * The placeholder never listens. With SO_REUSEADDR, Linux lets a server bind beside it, and BSD
   * does if their addresses differ.
   */
  public ReservedPort() {
    Uncheck.run(() -> placeholder.setReuseAddress(true));
    Uncheck.run(() -> placeholder.bind(new InetSocketAddress(0)));
  }

  public int number() {
    return placeholder.getLocalPort();
  }

  @Override
  public void close() {
    IOUtils.closeQuietly(placeholder);
  }
}
