package kiosko.job.source;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import kiosko.core.file.Folders;
import kiosko.core.kafka.Offsets;
import kiosko.core.time.StopSignal;
import kiosko.core.time.Time;
import kiosko.spark.plan.PhysicalPlans;
import kiosko.spark.plan.PlanNode;
import kiosko.spark.session.ThreadContext;
import kiosko.tables.storage.OutFolder;
import org.apache.spark.api.java.function.VoidFunction2;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.streaming.StreamingQueryException;
import org.jspecify.annotations.Nullable;

/**
 * One Spark streaming query, whose {@code foreachBatch} hands each batch to the job's thread and
 * waits for it.
 *
 * <p>Each query starts on an empty checkpoint, so Spark never replays a batch. After any failure
 * the query is dropped, and another starts from the offsets of the last commit.
 */
public final class StreamQuery implements AutoCloseable {
  private static final Duration STOP_POLL = Duration.ofSeconds(1);
  private static final int POLLS_TO_FINISH_A_BATCH = 15;

  private record Handover(Dataset<Row> rows, ThreadContext context, CountDownLatch released) {}

  private final String topic;
  private final Path checkpoint;
  private final BlockingQueue<Handover> handedOver = new LinkedBlockingQueue<>();
  private final StreamingQuery query;
  private final Time.Repeating stopWatchdog;
  private @Nullable Thread busy;
  private int pollsSinceStop;

  /** Once {@code stop} is raised, the batch in flight has some seconds before it is interrupted. */
  public StreamQuery(Dataset<Row> rows, String topic, OutFolder out, StopSignal stop, Time time)
      throws IOException, TimeoutException {
    Optional<Path> state = out.localState();
    this.topic = topic;
    this.checkpoint =
        state.isPresent()
            ? state.get().resolve("checkpoint")
            : Files.createTempDirectory("kiosko-checkpoint-");
    Folders.delete(checkpoint);
    this.query =
        rows.writeStream()
            .option("checkpointLocation", "file:" + checkpoint)
            .foreachBatch((VoidFunction2<Dataset<Row>, Long>) (batch, id) -> handOver(batch))
            .start();
    this.stopWatchdog = time.repeat("stop-watchdog", STOP_POLL, () -> interruptIfOverdue(stop));
  }

  /** Null if none comes in time. Throws what the query has died of. */
  public @Nullable MicroBatch awaitBatch(Duration timeout)
      throws StreamingQueryException, InterruptedException, IOException {
    Handover next = handedOver.poll(timeout.toMillis(), TimeUnit.MILLISECONDS);
    if (!query.isActive()) {
      query.awaitTermination();
      throw new IllegalStateException("The query was stopped from outside");
    }
    if (next == null) {
      return null;
    }
    PlanNode plan = PhysicalPlans.of(query);
    PhysicalPlans.BatchOffsets offsets = PhysicalPlans.offsetsOf(query);
    Offsets start = KafkaSource.parseOffsets(offsets.start(), topic);
    Offsets end = KafkaSource.parseOffsets(offsets.end(), topic);
    // The batch's Spark jobs then belong to the query, and end with it.
    ThreadContext.Scope scope = next.context().enter();
    setBusy(Thread.currentThread());
    return new MicroBatch(
        next.rows(),
        plan,
        start,
        end,
        next.released()::countDown,
        () -> {
          setBusy(null);
          scope.close();
          next.released().countDown();
        });
  }

  @Override
  public void close() throws IOException, TimeoutException {
    stopWatchdog.close();
    query.stop();
    Folders.delete(checkpoint);
  }

  private void handOver(Dataset<Row> batch) throws InterruptedException {
    CountDownLatch released = new CountDownLatch(1);
    handedOver.add(new Handover(batch, ThreadContext.capture(batch.sparkSession()), released));
    released.await();
  }

  private synchronized void interruptIfOverdue(StopSignal stop) {
    if (stop.isRaised() && ++pollsSinceStop > POLLS_TO_FINISH_A_BATCH && busy != null) {
      busy.interrupt();
    }
  }

  private synchronized void setBusy(@Nullable Thread thread) {
    busy = thread;
    if (pollsSinceStop > POLLS_TO_FINISH_A_BATCH) {
      // The interrupt was meant for the batch, not for the shutdown that follows.
      Thread.interrupted();
    }
  }
}
