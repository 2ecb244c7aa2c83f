package kiosko.simulator.broker;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import org.junit.jupiter.api.Test;

class ReservedPortTest {
  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

  @Test
  void itsServerCanComeAndGoAndNoOtherIsGivenIt() throws IOException {
    try (ReservedPort reserved = new ReservedPort()) {
      for (int start = 0; start < 2; start++) {
        try (ServerSocket server = new ServerSocket(reserved.number(), 1, LOOPBACK)) {
          assertThat(server.getLocalPort()).isEqualTo(reserved.number());
        }
      }
      // Linux picks from about 7,000 ports.
      for (int i = 0; i < 30_000; i++) {
        try (ServerSocket other = new ServerSocket(0, 1, LOOPBACK)) {
          assertThat(other.getLocalPort()).isNotEqualTo(reserved.number());
        }
      }
    }
  }
}
