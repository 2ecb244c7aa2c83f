package kiosko.simulator.runner;

import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import kiosko.inputs.dimension.LoadedPipeline;
import kiosko.producer.fitted.PipelineSource;
import kiosko.producer.generate.DataSet;
import kiosko.producer.generate.Shard;
import kiosko.producer.replay.FileSource;
import kiosko.producer.replay.OrderFile;
import kiosko.producer.send.DirtySource;
import kiosko.producer.send.RecordSource;
import kiosko.schemas.pipeline.CsvSettings;
import kiosko.schemas.pipeline.PipelineFile;
import kiosko.schemas.registry.SchemaRegistry;
import org.jspecify.annotations.Nullable;

/**
 * A user's own pipeline, as the input of a simulation. The producer's process gets it as JSON.
 *
 * @param pipeline the absolute path of its file
 * @param file the absolute path of the orders to send; null generates them
 */
public record UserInput(String pipeline, @Nullable String file, CsvSettings csv) {
  public PipelineFile load() {
    return PipelineFile.load(Path.of(pipeline));
  }

  /** Reads the whole file, if there is one. */
  public Optional<OrderFile> orders() {
    return Optional.ofNullable(file)
        .map(path -> new OrderFile(Path.of(path), load().pipeline(), csv));
  }

  /** Its records, with the data set's seed and dirt. */
  RecordSource source(DataSet dataSet, long orders) {
    PipelineFile loaded = load();
    SchemaRegistry registry =
        SchemaRegistry.of(loaded.pipeline(), loaded.pipeline().topic(), Map.of()).orElse(null);
    return orders()
        .<RecordSource>map(
            rows -> new DirtySource(new FileSource(rows, registry), dataSet.dirt(), dataSet.seed()))
        .orElseGet(
            () ->
                PipelineSource.of(
                    LoadedPipeline.load(loaded), registry, dataSet, orders, Shard.WHOLE));
  }
}
