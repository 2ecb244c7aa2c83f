package kiosko.bench.peer;

import static org.apache.spark.sql.avro.functions.from_avro;
import static org.apache.spark.sql.functions.broadcast;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.expr;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Function;
import kiosko.producer.generate.Catalog;
import kiosko.producer.generate.CatalogFiles;
import kiosko.producer.generate.DataSet;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.Trigger;

/**
 * The same job as Spark's and Delta's guides would have it. Takes the topic and an output folder.
 */
public final class StockSparkJob {
  /** What Delta's connector needs, and its one setting that matters on a small machine. */
  public static final Map<String, String> DELTA =
      Map.of(
          "spark.sql.extensions", "io.delta.sql.DeltaSparkSessionExtension",
          "spark.sql.catalog.spark_catalog", "org.apache.spark.sql.delta.catalog.DeltaCatalog",
          "spark.databricks.delta.snapshotPartitions", "2");

  private StockSparkJob() {}

  public static void main(String[] arguments) throws Exception {
    Path folder =
        CatalogFiles.write(DataSet.Kind.KIOSKO, Catalog.KIOSKO, arguments[0], Path.of(arguments[1]))
            .resolveSibling("");
    SparkSession spark = session();
    Function<String, Dataset<Row>> dimension =
        name -> broadcast(spark.read().option("header", true).csv(folder.resolve(name).toString()));

    orders(spark, arguments[0], folder.resolve("order.avsc"))
        .dropDuplicates("order_id")
        .join(dimension.apply("dim_store.csv"), "store_id")
        .join(dimension.apply("dim_product.csv"), "product_id")
        .withColumn("unit_price", expr("cast(unit_price as decimal(18,6))"))
        .withColumn("revenue", expr("cast(quantity * unit_price as decimal(18,6))"))
        .writeStream()
        .format("delta")
        .option("checkpointLocation", folder.resolve("checkpoint").toString())
        .trigger(Trigger.AvailableNow())
        .start(folder.resolve("enriched").toString())
        .awaitTermination();
    System.exit(0);
  }

  public static SparkSession session() {
    SparkSession.Builder builder =
        SparkSession.builder()
            .master("local[*]")
            .config("spark.driver.host", "127.0.0.1")
            .config("spark.sql.shuffle.partitions", Runtime.getRuntime().availableProcessors())
            .config(
                "spark.sql.streaming.stateStore.providerClass",
                "org.apache.spark.sql.execution.streaming.state.RocksDBStateStoreProvider")
            .config("spark.sql.streaming.stateStore.rocksdb.changelogCheckpointing.enabled", true)
            .config("spark.sql.streaming.stateStore.rocksdb.trackTotalNumberOfRows", false);
    DELTA.forEach(builder::config);
    return builder.getOrCreate();
  }

  public static Dataset<Row> orders(SparkSession spark, String topic, Path schema)
      throws IOException {
    return spark
        .readStream()
        .format("kafka")
        .option("kafka.bootstrap.servers", System.getenv("KIOSKO_BOOTSTRAP_SERVERS"))
        .option("kafka.isolation.level", "read_committed")
        .option("kafka.max.poll.records", 1_000_000)
        .option("kafka.fetch.max.wait.ms", 1)
        .option("kafka.receive.buffer.bytes", -1)
        .option("subscribe", topic)
        .option("startingOffsets", "earliest")
        .option("maxOffsetsPerTrigger", 5_100_000)
        .load()
        .select(
            from_avro(col("value"), Files.readString(schema)).as("order"),
            col("partition"),
            col("offset"))
        .select("order.*", "partition", "offset");
  }
}
