package kiosko.simulator.proxy;

import com.google.common.collect.Iterables;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import kiosko.core.kafka.KafkaConnection;
import kiosko.core.time.Background;
import kiosko.core.time.Time;
import org.apache.commons.io.IOUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Stands between a job and the broker, on loopback only. It can hold, delay or lose the job's
 * requests and their replies, so that a fault lands in a gap of a millisecond.
 */
public final class KafkaProxy implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(KafkaProxy.class);

  /** The default of the broker's {@code socket.request.max.bytes}, and room for a fetch's reply. */
  private static final int MAX_FRAME_BYTES = 200 << 20;

  private final ServerSocket server;
  private final Time time;
  private final Set<Connection> connections = ConcurrentHashMap.newKeySet();
  private final List<Hold> requestHolds = new CopyOnWriteArrayList<>();
  private final List<Hold> replyHolds = new CopyOnWriteArrayList<>();
  private final AtomicInteger copy = new AtomicInteger();
  private volatile Duration delay = Duration.ZERO;
  private volatile boolean isCut;

  /** It takes a port, and serves it from {@link #start}. */
  public KafkaProxy(Time time) throws IOException {
    this.time = time;
    this.server = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());
  }

  public int port() {
    return server.getLocalPort();
  }

  public KafkaConnection connection() {
    return KafkaConnection.to("127.0.0.1:" + port());
  }

  public void start(int brokerPort, JobTraffic traffic) {
    Background.run(
        "proxy",
        () -> {
          while (!server.isClosed()) {
            try {
              new Connection(server.accept(), traffic).open(brokerPort);
            } catch (IOException e) {
              LOG.debug("The proxy took no connection", e);
            }
          }
        });
  }

  /** Those requests do not reach the broker. */
  public Hold holdRequests(Predicate<Request> matches) {
    return hold(requestHolds, matches);
  }

  /** The broker carries out those requests, but the job does not hear so. */
  public Hold holdReplies(Predicate<Request> matches) {
    return hold(replyHolds, matches);
  }

  /** Connections from now on are those of another copy of the job, whose number this returns. */
  public int nextCopy() {
    return copy.incrementAndGet();
  }

  /** Closes every connection, and each new one until {@link #restore}. */
  public void cut() {
    isCut = true;
    connections.forEach(Connection::close);
  }

  /** Delays each request until {@link #restore}. */
  public void slow(Duration byEach) {
    delay = byEach;
  }

  public void restore() {
    isCut = false;
    delay = Duration.ZERO;
  }

  public boolean hasConnections() {
    return !connections.isEmpty();
  }

  @Override
  public void close() {
    IOUtils.closeQuietly(server);
    cut();
    Iterables.concat(requestHolds, replyHolds).forEach(Hold::drop);
  }

  private Hold hold(List<Hold> holds, Predicate<Request> matches) {
    // A second copy must be able to take over from the one that is held.
    int held = copy.get();
    Hold hold = new Hold(request -> request.copy() <= held && matches.test(request), time);
    holds.removeIf(Hold::isOver);
    holds.add(hold);
    return hold;
  }

  /** Says of each frame whether it may pass, and may take its time. */
  private interface Gate {
    boolean passes(byte[] frame);
  }

  /** One of the job's connections, and the one to the broker that it stands for. */
  private final class Connection {
    private final Socket job;
    private final Socket broker = new Socket();
    private final JobTraffic traffic;
    private final int ofCopy = copy.get();
    private final Map<Integer, JobTraffic.Parsed> unanswered = new ConcurrentHashMap<>();

    Connection(Socket job, JobTraffic traffic) {
      this.job = job;
      this.traffic = traffic;
    }

    void open(int brokerPort) {
      connections.add(this);
      try {
        broker.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), brokerPort));
        Background.run("proxy-requests", () -> forward(job, broker, this::passesRequest));
        Background.run("proxy-replies", () -> forward(broker, job, this::passesReply));
      } catch (IOException brokerIsDown) {
        close();
      }
    }

    void close() {
      IOUtils.closeQuietly(job, broker);
      connections.remove(this);
    }

    private boolean passesRequest(byte[] frame) {
      JobTraffic.Parsed parsed = traffic.parse(frame, ofCopy);
      if (parsed.request().kind() != Request.Kind.OTHER) {
        unanswered.put(parsed.header().correlationId(), parsed);
      }
      time.sleep(delay);
      return requestHolds.stream().allMatch(hold -> hold.letsThrough(parsed.request()));
    }

    private boolean passesReply(byte[] frame) {
      JobTraffic.Parsed parsed = unanswered.remove(ByteBuffer.wrap(frame).getInt());
      // The refusal of a commit is never held, since nothing was committed.
      return parsed == null
          || !traffic.replied(parsed, frame)
          || replyHolds.stream().allMatch(hold -> hold.letsThrough(parsed.request()));
    }

    private void forward(Socket from, Socket to, Gate gate) {
      try {
        to.setTcpNoDelay(true);
        DataInputStream in = new DataInputStream(new BufferedInputStream(from.getInputStream()));
        DataOutputStream out = new DataOutputStream(new BufferedOutputStream(to.getOutputStream()));
        for (int length = in.readInt();
            length > 0 && length <= MAX_FRAME_BYTES;
            length = in.readInt()) {
          byte[] frame = IOUtils.readFully(in, length);
          if (isCut || !gate.passes(frame)) {
            break;
          }
          out.writeInt(length);
          out.write(frame);
          out.flush();
        }
      } catch (IOException e) {
        LOG.debug("A connection through the proxy has ended", e);
      } catch (RuntimeException e) {
        LOG.warn("The proxy has closed a connection of the job", e);
      } finally {
        close();
      }
    }
  }
}
