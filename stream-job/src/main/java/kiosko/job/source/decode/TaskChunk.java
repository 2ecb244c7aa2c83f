package kiosko.job.source.decode;

import java.io.Serializable;
import java.nio.ByteBuffer;
import java.util.List;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.registry.SchemaRegistry;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/**
 * The {@link Chunk} that a task is working on. Its scan fills it, and its writer takes the fields
 * and the raw records from it, so that those need not pass through Spark's joins.
 *
 * <p>Both ends hold this one object. Spark serializes a task whole, so each task gets a copy of its
 * own that both still share.
 */
public final class TaskChunk implements Serializable {
  private final Pipeline pipeline;
  private final @Nullable SchemaRegistry registry;
  private transient @Nullable Chunk chunk;

  public TaskChunk(Pipeline pipeline, @Nullable SchemaRegistry registry) {
    this.pipeline = pipeline;
    this.registry = registry;
  }

  public StructType schema() {
    return Chunk.schema(pipeline);
  }

  public Chunk get() {
    if (chunk == null) {
      chunk = new Chunk(pipeline, registry);
    }
    return chunk;
  }

  /** Decodes the records, and returns them as Spark's scan gives them. */
  public ColumnarBatch fill(List<ConsumerRecord<ByteBuffer, ByteBuffer>> records) {
    get().decode(records);
    return get().columns().forSpark();
  }
}
