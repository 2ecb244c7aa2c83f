package kiosko.job.source.decode;

import com.google.common.collect.AbstractIterator;
import com.google.common.collect.Iterators;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.registry.SchemaRegistry;
import kiosko.schemas.wire.RawRecord;
import kiosko.spark.column.ColumnBatch;
import org.apache.spark.sql.catalyst.InternalRow;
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

  /** Decodes as many of the records as fit, and returns them as Spark's scan gives them. */
  public ColumnarBatch fill(List<RawRecord> records) {
    get().decode(records);
    return get().columns().forSpark();
  }

  /**
   * For records that do not come from Spark's Kafka source. It fills the chunk as its rows are
   * asked for.
   */
  public Iterator<InternalRow> rowsOf(Iterator<RawRecord> records) {
    return Iterators.concat(
        new AbstractIterator<Iterator<InternalRow>>() {
          private List<RawRecord> gathered = List.of();

          @Override
          protected @Nullable Iterator<InternalRow> computeNext() {
            gathered = gathered.isEmpty() ? gather(records) : gathered;
            if (gathered.isEmpty()) {
              return endOfData();
            }
            ColumnarBatch batch = fill(gathered);
            gathered = gathered.subList(get().size(), gathered.size());
            return batch.rowIterator();
          }
        });
  }

  private static List<RawRecord> gather(Iterator<RawRecord> records) {
    List<RawRecord> some = new ArrayList<>();
    for (long bytes = 0;
        some.size() < ColumnBatch.MAX_ROWS
            && bytes < ColumnBatch.MAX_BYTES
            && records.hasNext(); ) {
      some.add(records.next());
      bytes += some.get(some.size() - 1).size();
    }
    return some;
  }
}
