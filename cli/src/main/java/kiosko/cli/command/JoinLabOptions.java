package kiosko.cli.command;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import kiosko.joinlab.JoinLab;
import kiosko.schemas.pipeline.PipelineFile;
import kiosko.spark.session.SparkSettings;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The orders and the Spark that {@code explain} and {@code compare} work with. */
final class JoinLabOptions {
  @Option(
      names = "--orders",
      paramLabel = "N",
      converter = Converters.Count.class,
      description = "How many orders to generate, in 12 partitions. Default: 10M.")
  long orders = 10_000_000;

  @Mixin CatalogOptions catalog;
  @Mixin ReplayOptions replay;

  @Option(names = "--conf", paramLabel = "K=V", description = "A Spark setting; may be repeated.")
  Map<String, String> conf = new LinkedHashMap<>();

  JoinLab open(PipelineOptions pipeline, KafkaOptions kafka, Map<String, String> moreConf) {
    PipelineFile file = catalog.pipeline(pipeline, TableOptions.dataFolder());
    Map<String, String> all = new HashMap<>(moreConf);
    all.putAll(conf);
    return new JoinLab(
        file,
        new JoinLab.Orders(orders, catalog.catalog(), replay.orders(file.pipeline()).orElse(null)),
        kafka.connection(),
        new SparkSettings(null, all, false));
  }
}
