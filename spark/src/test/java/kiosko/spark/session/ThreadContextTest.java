package kiosko.spark.session;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.spark.JobArtifactSet;
import org.apache.spark.JobArtifactState;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.VoidFunction2;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import scala.Option;

class ThreadContextTest {
  private static final CountDownLatch TASK_STARTED = new CountDownLatch(1);

  private final SparkSession spark = SparkSettings.LOCAL.newSession(ZoneOffset.UTC);
  private final ExecutorService other = Executors.newSingleThreadExecutor();
  @TempDir Path checkpoint;

  /** A thread inherits Spark's properties and session from the one that starts it. */
  @BeforeEach
  void startTheOtherThread() throws Exception {
    other.submit(() -> spark.sparkContext().setLocalProperty("own", "yes")).get();
  }

  @AfterEach
  void stopTheOtherThread() {
    other.shutdownNow();
  }

  private List<Object> context() {
    return List.of(
        Map.copyOf(spark.sparkContext().getLocalProperties()),
        SparkSession.getActiveSession(),
        JobArtifactSet.getCurrentJobArtifactState());
  }

  private StreamingQuery stream(VoidFunction2<Dataset<Row>, Long> batch) throws Exception {
    return spark
        .readStream()
        .format("rate-micro-batch")
        .option("rowsPerBatch", 1)
        .load()
        .writeStream()
        .option("checkpointLocation", checkpoint.toString())
        .foreachBatch(batch)
        .start();
  }

  @Test
  void anotherThreadHasTheStreamThreadsContextUntilItClosesTheScope() throws Exception {
    record Captured(ThreadContext context, List<Object> seen) {}
    CompletableFuture<Captured> first = new CompletableFuture<>();
    JobArtifactState artifacts = new JobArtifactState("artifacts", Option.empty());
    StreamingQuery query =
        stream(
            (rows, id) ->
                JobArtifactSet.withActiveJobArtifactState(
                    artifacts,
                    () -> first.complete(new Captured(ThreadContext.capture(spark), context()))));
    Captured captured = first.get(2, MINUTES);
    query.stop();
    List<Object> own = other.submit(this::context).get();

    Future<List<Object>> inside =
        other.submit(
            () -> {
              try (ThreadContext.Scope scope = captured.context().enter()) {
                return context();
              }
            });

    assertThat(inside.get())
        .isEqualTo(captured.seen())
        .contains(Option.apply(artifacts))
        .doesNotContainAnyElementsOf(own);
    assertThat(other.submit(this::context).get()).isEqualTo(own);
  }

  @Test
  void stoppingTheQueryCancelsAJobThatAnotherThreadSubmitted() throws Exception {
    CompletableFuture<Future<?>> job = new CompletableFuture<>();
    StreamingQuery query =
        stream(
            (rows, id) -> {
              ThreadContext context = ThreadContext.capture(spark);
              job.complete(other.submit(() -> runEndlessJob(context)));
              job.get().get();
            });
    assertThat(TASK_STARTED.await(2, MINUTES)).isTrue();

    query.stop();

    assertThatThrownBy(() -> job.get().get(2, MINUTES))
        .hasMessageContaining("cancelled")
        .hasMessageContaining(query.runId().toString());
  }

  private void runEndlessJob(ThreadContext context) {
    try (ThreadContext.Scope scope = context.enter()) {
      JavaSparkContext.fromSparkContext(spark.sparkContext())
          .parallelize(List.of(1), 1)
          .foreach(
              item -> {
                TASK_STARTED.countDown();
                new CountDownLatch(1).await();
              });
    }
  }
}
