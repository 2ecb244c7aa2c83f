package kiosko.job.source;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Predicate;
import kiosko.core.file.Folders;
import kiosko.core.kafka.OffsetRange;
import kiosko.core.kafka.Offsets;
import kiosko.core.kafka.RangeList;
import kiosko.core.kafka.TopicState;
import kiosko.job.JobSettings;
import kiosko.job.commit.BatchCommitter;
import kiosko.job.enrich.Enrichment;
import kiosko.job.enrich.PlanCheck;
import kiosko.job.metrics.JobObserver;
import kiosko.job.metrics.ProgressTracker;
import kiosko.job.metrics.ShuffleMeter;
import kiosko.spark.plan.BroadcastOnce;
import kiosko.spark.plan.PhysicalPlans;
import kiosko.spark.plan.PlanNode;
import kiosko.tables.commit.ConsumedOffsets;
import org.apache.spark.api.java.function.VoidFunction2;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.streaming.StreamingQueryException;
import org.apache.spark.sql.streaming.Trigger;

/**
 * One streaming query, from the ledger's offsets on a checkpoint of its own. Spark therefore never
 * replays a batch: after any failure, the query is dropped and another starts from the ledger.
 */
public final class StreamQuery implements AutoCloseable {
  private static final Duration TRIGGER = Duration.ofMillis(100);
  private static final Duration DRAIN_TIMEOUT = Duration.ofSeconds(15);
  private static final String BETWEEN_BATCHES = "Waiting for Spark to start a batch.";

  /** What a query needs of the job around it. */
  public record Context(
      JobSettings settings,
      ShuffleMeter shuffle,
      JobObserver observer,
      ProgressTracker tracker,
      BatchSize batchSize,
      Predicate<Offsets> isEnd) {}

  private final Context context;
  private final BatchCommitter batches;
  private final Path checkpoint;
  private final CompletableFuture<StreamingQuery> query = new CompletableFuture<>();
  private final ReentrantLock stepInHand = new ReentrantLock(true);
  private final Semaphore batchEnded = new Semaphore(0);
  private volatile boolean closed;
  private volatile boolean failed;

  public StreamQuery(Context context, BatchCommitter batches, SparkSession spark, TopicState topic)
      throws IOException, TimeoutException {
    JobSettings settings = context.settings();
    this.context = context;
    this.batches = batches;
    this.checkpoint =
        settings.out().isLocal()
            ? settings.out().stateFolder().resolve("checkpoint")
            : Files.createTempDirectory("kiosko-checkpoint-");
    Folders.delete(checkpoint);
    Dataset<Row> records =
        KafkaSource.read(
            BroadcastOnce.in(spark),
            settings.kafka(),
            topic,
            position(),
            context.batchSize().offsets());
    context.tracker().streaming(BETWEEN_BATCHES);
    query.complete(
        Enrichment.of(records, batches.snapshot(), settings.registry())
            .writeStream()
            .option("checkpointLocation", "file:" + checkpoint)
            .trigger(Trigger.ProcessingTime(TRIGGER.toMillis()))
            .foreachBatch(
                (VoidFunction2<Dataset<Row>, Long>) (candidates, batchId) -> onBatch(candidates))
            .start());
  }

  private void onBatch(Dataset<Row> candidates) throws IOException {
    stepInHand.lock();
    try {
      if (!closed && !isDone()) {
        failed = true;
        commit(candidates);
        failed = false;
        context.tracker().streaming(BETWEEN_BATCHES);
      }
    } finally {
      stepInHand.unlock();
      batchEnded.release();
    }
  }

  private void commit(Dataset<Row> candidates) throws IOException {
    PlanNode plan = PhysicalPlans.of(query.join());
    PlanCheck.require(plan, batches.snapshot().loaded().dimensions().size());
    context.observer().planned(plan, context.shuffle().bytes());

    ConsumedOffsets consumed = batches.committer().state().consumed();
    PhysicalPlans.BatchOffsets offsets = PhysicalPlans.offsetsOf(query.join());
    Offsets start = KafkaSource.parseOffsets(offsets.start(), consumed.topic());
    Offsets end = KafkaSource.parseOffsets(offsets.end(), consumed.topic());
    if (!start.reaches(position()) || !position().reaches(start)) {
      throw new IllegalStateException(
          "Spark's batch starts at " + start + ", but the tables end at " + position());
    }
    if (!position().reaches(end)) {
      List<OffsetRange> batch = start.rangesTo(end);
      context.tracker().streaming("Working on the batch of " + RangeList.summarize(batch) + ".");
      BatchSize size = context.batchSize();
      Map<Integer, Long> bytes =
          batches.commitBatch(candidates, end, size.maxBytesByPartition(batch));
      if (size.adjust(batch, start.distanceTo(position()), bytes)) {
        endAfterBatch();
      }
    }
  }

  public boolean isDone() {
    return context.isEnd().test(position());
  }

  /** Returns when a batch ends or the time is up; throws what the query died of. */
  public void awaitBatch(Duration timeout) throws StreamingQueryException, InterruptedException {
    if (batchEnded.tryAcquire(timeout.toMillis(), TimeUnit.MILLISECONDS)) {
      batchEnded.drainPermits();
    }
    if (!query.join().isActive()) {
      query.join().awaitTermination();
      throw new IllegalStateException("The query was stopped from outside");
    }
  }

  /** Takes no more batches. The one in flight is committed, however long that takes. */
  public void endAfterBatch() {
    closed = true;
  }

  public boolean isEnding() {
    return closed;
  }

  /** Never true after a batch has failed: {@link #awaitBatch} then throws the cause. */
  public boolean hasEnded() {
    return closed && !stepInHand.isLocked() && !failed;
  }

  /** Takes no more batches, and gives the one in flight some seconds before the job ends. */
  public void drain() throws InterruptedException {
    closed = true;
    if (stepInHand.tryLock(DRAIN_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)) {
      stepInHand.unlock();
    }
  }

  @Override
  public void close() throws IOException, TimeoutException {
    closed = true;
    query.join().stop();
    Folders.delete(checkpoint);
  }

  private Offsets position() {
    return batches.committer().state().consumed().end();
  }
}
