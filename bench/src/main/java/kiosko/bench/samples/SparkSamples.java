package kiosko.bench.samples;

import static kiosko.bench.samples.Clients.variable;
import static org.apache.spark.sql.functions.expr;

import java.io.IOException;
import java.nio.file.Path;
import kiosko.bench.peer.StockSparkJob;
import org.apache.spark.api.java.function.VoidFunction2;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.DataStreamWriter;

/** Spark Structured Streaming, into a Delta table. */
final class SparkSamples {
  private SparkSamples() {}

  static void deltaSink() throws Exception {
    enriched().format("delta").start(variable("OUTPUT")).awaitTermination();
  }

  /** With no transaction id, a batch that Spark replays is appended again. */
  static void appendEachBatch() throws Exception {
    String output = variable("OUTPUT");
    enriched()
        .foreachBatch(
            (VoidFunction2<Dataset<Row>, Long>)
                (batch, id) -> batch.write().format("delta").mode("append").save(output))
        .start()
        .awaitTermination();
  }

  private static DataStreamWriter<Row> enriched() throws IOException {
    SparkSession spark = StockSparkJob.session();
    return StockSparkJob.orders(spark, variable("TOPIC"), Path.of(variable("SCHEMA")))
        .join(
            spark.read().option("header", true).csv(variable("DIMENSIONS") + "/dim_store.csv"),
            "store_id")
        .withColumn("revenue", expr("quantity * unit_price"))
        .writeStream()
        .option("checkpointLocation", variable("STATE_DIR"));
  }
}
