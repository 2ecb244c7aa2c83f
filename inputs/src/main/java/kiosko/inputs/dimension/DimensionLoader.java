package kiosko.inputs.dimension;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import com.google.common.collect.Streams;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import kiosko.core.failure.RefusedException;
import kiosko.core.kafka.KafkaConnection;
import kiosko.core.memory.MemoryBudget;
import kiosko.core.time.Background;
import kiosko.core.time.Time;
import kiosko.schemas.pipeline.DimensionSpec;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.pipeline.PipelineFile;
import kiosko.schemas.value.Field;
import org.jspecify.annotations.Nullable;

/**
 * Reads a pipeline's dimensions, and later each that has changed. One that cannot be read keeps its
 * rows. The files change as one, since an export often replaces several; no other source waits for
 * another.
 */
public final class DimensionLoader implements AutoCloseable {
  private record Loaded(Dimension dimension, long need) {}

  private final Pipeline pipeline;
  private final MemoryBudget memory;
  private final List<DimensionFeed> feeds = new ArrayList<>();
  private final Map<Integer, Background<Loaded>> queries = new HashMap<>();
  private List<Loaded> loaded = new ArrayList<>();

  /** With no {@code kafka}, it refuses a dimension that is in a topic. */
  public DimensionLoader(
      PipelineFile file, @Nullable KafkaConnection kafka, MemoryBudget memory, Time time) {
    this.pipeline = file.pipeline();
    this.memory = memory;
    for (DimensionSpec spec : pipeline.dimensions()) {
      DimensionSource source;
      if (spec.source() instanceof DimensionSpec.Topic topic) {
        if (kafka == null) {
          throw new RefusedException(
              "%s: this command does not use your broker, so it cannot read topic %s. Save its records as JSON Lines, and name that file under path.",
              spec.place(), topic.name());
        }
        source = new DimensionTopic(file, spec, topic, kafka, memory, time);
      } else if (spec.source() instanceof DimensionSpec.Database) {
        source =
            new DimensionQuery(spec.name(), requireNonNull(file.queries().get(feeds.size())), time);
      } else {
        source = new DimensionFile(file.resolve(spec).orElseThrow(), spec, time);
      }
      feeds.add(new DimensionFeed(spec, source, time));
    }
  }

  /** Call it once, and first. It throws at any problem. */
  public synchronized LoadedPipeline load() {
    for (DimensionFeed feed : feeds) {
      loaded.add(reading(loaded.size()).get());
      feed.succeeded();
    }
    return assemble(loaded);
  }

  /**
   * What {@code accept} makes of the pipeline with its changed dimensions; empty if none has
   * changed. It may throw to refuse a change, which then shows in {@link #health}.
   */
  public synchronized <T> Optional<T> refresh(Function<LoadedPipeline, T> accept) {
    List<T> accepted = new ArrayList<>();
    Consumer<Map<Integer, Loaded>> take = read -> adopt(read, accept).ifPresent(accepted::add);
    refreshTogether(positionsOf(DimensionSpec.File.class), take);
    positionsOf(DimensionSpec.Topic.class)
        .forEach(position -> refreshTogether(List.of(position), take));
    positionsOf(DimensionSpec.Database.class).forEach(position -> refreshQuery(position, take));
    return Streams.findLast(accepted.stream());
  }

  /** What the user should know of the sources as they were loaded, in sentences. */
  public synchronized List<String> warnings() {
    return feeds.stream().flatMap(feed -> feed.source.warning().stream()).toList();
  }

  public synchronized List<DimensionHealth> health() {
    return feeds.stream().map(DimensionFeed::health).toList();
  }

  @Override
  public synchronized void close() {
    feeds.forEach(feed -> feed.source.close());
  }

  private void refreshTogether(List<Integer> group, Consumer<Map<Integer, Loaded>> take) {
    List<Integer> due = group;
    try {
      if (isBeingWritten(group)) {
        return;
      }
      List<Integer> changed =
          group.stream().filter(position -> feeds.get(position).isDue()).toList();
      due =
          group.stream()
              .filter(
                  position ->
                      changed.contains(position)
                          || (!changed.isEmpty() && feeds.get(position).health().problem() != null))
              .toList();
      Map<Integer, Loaded> read = Maps.toMap(due, position -> reading(position).get());
      if (!read.isEmpty() && !isBeingWritten(group)) {
        take.accept(read);
      }
    } catch (RuntimeException e) {
      due.forEach(position -> feeds.get(position).failed(e));
    }
  }

  /**
   * A query may wait for a lock, so it runs on a thread of its own, and a later call takes its
   * rows.
   */
  private void refreshQuery(int position, Consumer<Map<Integer, Loaded>> take) {
    Background<Loaded> query = queries.get(position);
    if (query == null && feeds.get(position).isDue()) {
      queries.put(position, new Background<>("dimension-query", reading(position)));
    } else if (query != null && query.isDone()) {
      queries.remove(position);
      try {
        take.accept(Map.of(position, query.get()));
      } catch (RuntimeException e) {
        feeds.get(position).failed(e);
      }
    }
  }

  private <T> Optional<T> adopt(Map<Integer, Loaded> read, Function<LoadedPipeline, T> accept) {
    Map<Integer, Loaded> changed =
        Map.copyOf(
            Maps.filterEntries(
                read,
                next ->
                    !next.getValue().dimension.hasSameRows(loaded.get(next.getKey()).dimension)));
    List<Loaded> all = new ArrayList<>(loaded);
    changed.forEach(all::set);
    Optional<T> result =
        changed.isEmpty() ? Optional.empty() : Optional.of(accept.apply(assemble(all)));
    loaded = all;
    read.keySet().forEach(position -> feeds.get(position).succeeded());
    return result;
  }

  /** Does not stop at the first, since this call is also how each file notices a change. */
  private boolean isBeingWritten(List<Integer> group) {
    return !group.stream()
        .filter(position -> feeds.get(position).source.isBeingWritten())
        .toList()
        .isEmpty();
  }

  private List<Integer> positionsOf(Class<? extends DimensionSpec.Source> kind) {
    return IntStream.range(0, feeds.size())
        .filter(position -> kind.isInstance(feeds.get(position).spec.source()))
        .boxed()
        .toList();
  }

  /** The supplier uses none of the loader's mutable state, so it may run on another thread. */
  private Supplier<Loaded> reading(int position) {
    DimensionFeed feed = feeds.get(position);
    List<Field> joinable = assemble(loaded.subList(0, position)).joinedColumns();
    long ofOthers =
        IntStream.range(0, feeds.size())
            .filter(i -> i != position)
            .mapToLong(
                i -> feeds.get(i).source.heldBytes() + (i < loaded.size() ? loaded.get(i).need : 0))
            .sum();
    return () -> {
      DimensionSize size = new DimensionSize(memory, () -> ofOthers + feed.source.heldBytes());
      Dimension dimension =
          feed.source.read(
              rows ->
                  new DimensionReader(feed.spec, rows, joinable, pipeline.timezone()).read(size));
      return new Loaded(dimension, size.ownNeed());
    };
  }

  private LoadedPipeline assemble(List<Loaded> some) {
    return LoadedPipeline.of(pipeline, some.stream().map(Loaded::dimension).toList());
  }
}
