package kiosko.bench.samples;

import java.util.Locale;
import java.util.stream.Stream;
import kiosko.bench.samples.TransactionalLoop.Mistake;
import kiosko.simulator.external.Flaw;
import org.jspecify.annotations.Nullable;

/**
 * The jobs that {@code bench/peer} runs under {@code simulate --job}, and the verdict that each
 * should get.
 */
public enum SampleJob {
  COMMIT_AFTER(Output.AVRO, Flaw.SAVES_POSITION_LATER),
  COMMIT_FIRST(Output.AVRO, Flaw.SAVES_POSITION_FIRST),
  /** It is {@code bench/auto_commit.py}. */
  AUTO_COMMIT(Output.AVRO, Flaw.SAVES_POSITION_FIRST),
  NO_IDEMPOTENCE(Output.AVRO, Flaw.REPEATS_WRITES),
  NEW_TRANSACTIONAL_ID(Output.JSON, Flaw.NOT_FENCED),
  OFFSETS_OUTSIDE_TRANSACTION(Output.JSON, Flaw.OFFSETS_OUTSIDE_TRANSACTION),
  READS_UNCOMMITTED(Output.JSON, Flaw.READS_UNCOMMITTED),
  POSTGRES_INSERT(Output.POSTGRES, Flaw.SAVES_POSITION_LATER),
  IDS_IN_MEMORY(Output.JSON, Flaw.FORGETS_IDS),
  WRONG_REVENUE(Output.JSON, Flaw.WRONG_VALUES),
  STREAMS_AT_LEAST_ONCE(Output.AVRO, Flaw.SAVES_POSITION_LATER),
  SPARK_APPEND(Output.DELTA, Flaw.SAVES_POSITION_LATER),
  POSTGRES_BACKGROUND(Output.POSTGRES, Flaw.SAVES_POSITION_FIRST),
  OFF_BY_ONE(Output.JSON, Flaw.COMMITS_LAST_OFFSET),
  WEBSHOP_TWO_ITEMS(Output.ITEMS, Flaw.FAILS_WITHOUT_FAULTS),
  WEBSHOP_WRONG_MARGIN(Output.ITEMS, Flaw.WRONG_VALUES),
  STREAMS_EXACTLY_ONCE(Output.AVRO, null),
  TRANSACTIONAL_LOOP(Output.JSON, null),
  POSTGRES_UPSERT(Output.POSTGRES, null),
  POSTGRES_OFFSETS(Output.POSTGRES, null),
  SPARK_DELTA_SINK(Output.DELTA, null),
  WEBSHOP(Output.ITEMS, null);

  /** What it writes. The first three are topics. */
  public enum Output {
    AVRO,
    JSON,
    /** JSON, of the web shop's pipeline. */
    ITEMS,
    POSTGRES,
    DELTA
  }

  public final Output output;

  /** Null if it is right. */
  public final @Nullable Flaw flaw;

  SampleJob(Output output, @Nullable Flaw flaw) {
    this.output = output;
    this.flaw = flaw;
  }

  public String label() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  public static SampleJob named(String label) {
    return Stream.of(values())
        .filter(job -> job.label().equals(label))
        .findFirst()
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    "Choose one of " + Stream.of(values()).map(SampleJob::label).toList()));
  }

  /** Takes the job's label; the rest comes from the simulation's variables. */
  public static void main(String[] arguments) throws Exception {
    switch (named(String.join(" ", arguments))) {
      case COMMIT_AFTER -> PlainConsumers.commitAfterWriting();
      case COMMIT_FIRST -> PlainConsumers.commitBeforeWriting();
      case AUTO_COMMIT ->
          throw new IllegalArgumentException("That one is in Python: run bench/peer auto-commit");
      case NO_IDEMPOTENCE -> PlainConsumers.withoutIdempotence();
      case NEW_TRANSACTIONAL_ID -> new TransactionalLoop(Mistake.NEW_ID_AND_NO_GROUP).run();
      case OFFSETS_OUTSIDE_TRANSACTION -> new TransactionalLoop(Mistake.OFFSETS_OUTSIDE).run();
      case READS_UNCOMMITTED -> new TransactionalLoop(Mistake.READS_UNCOMMITTED).run();
      case POSTGRES_INSERT -> PostgresJobs.insert();
      case IDS_IN_MEMORY -> new TransactionalLoop(Mistake.IDS_IN_MEMORY).run();
      case WRONG_REVENUE -> new TransactionalLoop(Mistake.ROUNDS_REVENUE).run();
      case STREAMS_AT_LEAST_ONCE -> StreamsSample.run("at_least_once");
      case SPARK_APPEND -> SparkSamples.appendEachBatch();
      case STREAMS_EXACTLY_ONCE -> StreamsSample.run("exactly_once_v2");
      case TRANSACTIONAL_LOOP -> new TransactionalLoop(Mistake.NONE).run();
      case POSTGRES_UPSERT -> PostgresJobs.upsert();
      case POSTGRES_OFFSETS -> PostgresJobs.storeOffsets();
      case SPARK_DELTA_SINK -> SparkSamples.deltaSink();
      case POSTGRES_BACKGROUND -> PostgresJobs.upsertInBackground();
      case OFF_BY_ONE -> new TransactionalLoop(Mistake.OFF_BY_ONE).run();
      case WEBSHOP_TWO_ITEMS -> webShop(WebShopItems.Mistake.TWO_ITEMS);
      case WEBSHOP_WRONG_MARGIN -> webShop(WebShopItems.Mistake.COST_OF_ONE);
      case WEBSHOP -> webShop(WebShopItems.Mistake.NONE);
    }
  }

  private static void webShop(WebShopItems.Mistake mistake) {
    new TransactionalLoop(Mistake.NONE).run(order -> WebShopItems.rows(order, mistake));
  }
}
