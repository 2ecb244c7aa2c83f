package kiosko.spark.kafka;

import static java.util.Objects.requireNonNull;

import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.streaming.StreamingRelationV2;
import org.apache.spark.sql.catalyst.streaming.Unassigned$;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.connector.catalog.Column;
import org.apache.spark.sql.connector.catalog.SupportsRead;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.connector.read.streaming.MicroBatchStream;
import org.apache.spark.sql.kafka010.KafkaMicroBatchStream;
import org.apache.spark.sql.kafka010.KafkaSourceProvider;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import scala.Option;

/**
 * Spark's Kafka source with a columnar scan. Spark's own stream still finds the offsets of each
 * batch and checks for lost data. A {@link ColumnarSource} says when, and replaces Spark's
 * partition reader, which makes a row of each record and asks the broker for offsets after every
 * poll.
 */
public final class ColumnarKafkaTable implements SupportsRead, Scan {
  private final Scan kafka;
  private final ColumnarSource source;
  private final String startingOffsets;

  private ColumnarKafkaTable(Scan kafka, ColumnarSource source, String startingOffsets) {
    this.startingOffsets = startingOffsets;
    this.kafka = kafka;
    this.source = source;
  }

  /**
   * {@code options} are those of {@code readStream().format("kafka")}, with an exact starting
   * offset for each partition. They stay out of the plan.
   */
  public static Dataset<Row> readStream(
      SparkSession spark, Map<String, String> options, ColumnarSource source) {
    CaseInsensitiveStringMap given = new CaseInsensitiveStringMap(options);
    KafkaSourceProvider provider = new KafkaSourceProvider();
    Scan kafka = provider.getTable(given).newScanBuilder(given).build();
    return org.apache.spark.sql.classic.Dataset.ofRows(
        (org.apache.spark.sql.classic.SparkSession) spark,
        new StreamingRelationV2(
            Option.apply(provider),
            provider.shortName(),
            new ColumnarKafkaTable(kafka, source, requireNonNull(given.get("startingOffsets"))),
            CaseInsensitiveStringMap.empty(),
            DataTypeUtils.toAttributes(source.columns()),
            Option.empty(),
            Option.empty(),
            Option.empty(),
            Unassigned$.MODULE$));
  }

  @Override
  public String name() {
    return "KafkaTable";
  }

  @Override
  public Column[] columns() {
    return Stream.of(readSchema().fields())
        .map(field -> Column.create(field.name(), field.dataType(), field.nullable()))
        .toArray(Column[]::new);
  }

  @Override
  public Set<TableCapability> capabilities() {
    return Set.of(TableCapability.MICRO_BATCH_READ);
  }

  @Override
  public ScanBuilder newScanBuilder(CaseInsensitiveStringMap unused) {
    return () -> this;
  }

  @Override
  public StructType readSchema() {
    return source.columns();
  }

  @Override
  public ColumnarSupportMode columnarSupportMode() {
    return ColumnarSupportMode.SUPPORTED;
  }

  @Override
  public MicroBatchStream toMicroBatchStream(String checkpoint) {
    return new ColumnarKafkaStream(
        (KafkaMicroBatchStream) kafka.toMicroBatchStream(checkpoint), source, startingOffsets);
  }
}
