package kiosko.spark.session;

import java.io.Serializable;
import java.util.UUID;
import java.util.function.Function;
import org.apache.spark.SparkEnv;
import org.apache.spark.rpc.RpcCallContext;
import org.apache.spark.rpc.RpcEndpointRef;
import org.apache.spark.rpc.RpcEnv;
import org.apache.spark.rpc.ThreadSafeRpcEndpoint;
import org.apache.spark.util.RpcUtils;
import org.jspecify.annotations.Nullable;
import scala.PartialFunction;
import scala.PartialFunction$;
import scala.reflect.ClassTag$;
import scala.runtime.BoxedUnit;

/**
 * Lets running tasks ask the driver, over Spark's own RPC, one at a time. Messages are arrays,
 * since an executor's RPC threads cannot load the job's classes.
 */
public final class DriverEndpoint implements AutoCloseable {
  private final RpcEnv rpc = SparkEnv.get().rpcEnv();
  private final String name = "kiosko-" + UUID.randomUUID();
  private final RpcEndpointRef endpoint;

  /** What a task asks through. Each has its own copy. */
  public static final class Client implements Serializable {
    private final String name;
    private transient @Nullable RpcEndpointRef driver;

    private Client(String name) {
      this.name = name;
    }

    /** Waits for the answer. Neither side may change an array that it has sent. */
    public byte[] ask(long[] question) {
      if (driver == null) {
        driver = RpcUtils.makeDriverRef(name, SparkEnv.get().conf(), SparkEnv.get().rpcEnv());
      }
      return driver.askSync(question, ClassTag$.MODULE$.apply(byte[].class));
    }
  }

  /**
   * What {@code answer} throws fails the task that asked. It may still be called after the close.
   */
  public DriverEndpoint(Function<long[], byte[]> answer) {
    this.endpoint = rpc.setupEndpoint(name, new Endpoint(rpc, answer));
  }

  public Client client() {
    return new Client(name);
  }

  @Override
  public void close() {
    rpc.stop(endpoint);
  }

  private record Endpoint(RpcEnv rpcEnv, Function<long[], byte[]> answer)
      implements ThreadSafeRpcEndpoint {
    @Override
    public PartialFunction<Object, BoxedUnit> receiveAndReply(RpcCallContext call) {
      return PartialFunction$.MODULE$.fromFunction(
          question -> {
            try {
              call.reply(answer.apply((long[]) question));
            } catch (RuntimeException | OutOfMemoryError e) {
              call.sendFailure(e);
            }
            return BoxedUnit.UNIT;
          });
    }
  }
}
