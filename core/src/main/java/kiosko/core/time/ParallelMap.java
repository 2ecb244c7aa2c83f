package kiosko.core.time;

import com.google.common.collect.AbstractIterator;
import com.google.common.collect.Streams;
import com.google.common.util.concurrent.ThreadFactoryBuilder;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Maps items on other threads, a block at a time. The caller's thread gets the results in the
 * items' order, and a failure after the results before it. Unlike a parallel stream, it holds only
 * a few blocks.
 */
public final class ParallelMap<T, R> {
  private static final int BLOCKS_AHEAD =
      Math.min(8, 2 * Runtime.getRuntime().availableProcessors());
  private static final int BLOCK_ITEMS = 1024;
  private static final int BLOCK_BYTES = 1 << 20;
  private static final Executor THREADS =
      Executors.newCachedThreadPool(
          new ThreadFactoryBuilder().setDaemon(true).setNameFormat("parallel-map").build());

  private record Mapped<R>(List<R> results, @Nullable RuntimeException failure) {}

  private final ToIntFunction<T> bytesOf;
  private final Supplier<Function<T, R>> newMapper;
  private final Consumer<R> sink;
  private final List<Function<T, R>> mappers = new ArrayList<>();
  private final Deque<Background<Mapped<R>>> ahead = new ArrayDeque<>();
  private List<T> block = new ArrayList<>();
  private long blockBytes;
  private int nextMapper;

  /**
   * {@code bytesOf} is about the memory of an item with its result. Neither may be null. A mapper
   * has one block at a time, and so need not be thread-safe.
   */
  public ParallelMap(
      ToIntFunction<T> bytesOf, Supplier<Function<T, R>> newMapper, Consumer<R> sink) {
    this.bytesOf = bytesOf;
    this.newMapper = newMapper;
    this.sink = sink;
  }

  /** The same for a stream, which closing the result closes. */
  public static <T, R> Stream<R> of(
      Stream<T> items, ToIntFunction<T> bytesOf, Supplier<Function<T, R>> newMapper) {
    return Streams.stream(new Results<>(items.iterator(), bytesOf, newMapper))
        .onClose(items::close);
  }

  public void add(T item) {
    block.add(item);
    blockBytes += bytesOf.applyAsInt(item);
    if (block.size() == BLOCK_ITEMS || blockBytes >= BLOCK_BYTES) {
      startBlock();
    }
  }

  /** Hands over the results of all items so far. */
  public void flush() {
    if (!block.isEmpty()) {
      startBlock();
    }
    while (!ahead.isEmpty()) {
      finishBlock();
    }
  }

  private void startBlock() {
    if (ahead.size() == BLOCKS_AHEAD) {
      finishBlock();
    }
    if (nextMapper == mappers.size()) {
      mappers.add(newMapper.get());
    }
    Function<T, R> mapper = mappers.get(nextMapper);
    nextMapper = (nextMapper + 1) % BLOCKS_AHEAD;
    List<T> items = block;
    ahead.add(new Background<>(THREADS, () -> map(items, mapper)));
    block = new ArrayList<>();
    blockBytes = 0;
  }

  private void finishBlock() {
    Mapped<R> mapped = ahead.remove().get();
    mapped.results.forEach(sink);
    if (mapped.failure != null) {
      throw mapped.failure;
    }
  }

  private Mapped<R> map(List<T> items, Function<T, R> mapper) {
    List<R> results = new ArrayList<>(items.size());
    try {
      items.forEach(item -> results.add(mapper.apply(item)));
      return new Mapped<>(results, null);
    } catch (RuntimeException e) {
      return new Mapped<>(results, e);
    }
  }

  private static final class Results<T, R> extends AbstractIterator<R> {
    private final Iterator<T> items;
    private final ParallelMap<T, R> map;
    private final Deque<R> ready = new ArrayDeque<>();
    private boolean hasEnded;
    private @Nullable RuntimeException failure;

    Results(Iterator<T> items, ToIntFunction<T> bytesOf, Supplier<Function<T, R>> newMapper) {
      this.items = items;
      this.map = new ParallelMap<>(bytesOf, newMapper, ready::add);
    }

    @Override
    protected @Nullable R computeNext() {
      try {
        while (ready.isEmpty() && !hasEnded) {
          T item = nextItem();
          if (item == null) {
            hasEnded = true;
            map.flush();
          } else {
            map.add(item);
          }
        }
      } catch (RuntimeException e) {
        // It comes before any failure to read the items.
        failure = e;
        hasEnded = true;
      }
      if (ready.isEmpty() && failure != null) {
        throw failure;
      }
      return ready.isEmpty() ? endOfData() : ready.remove();
    }

    private @Nullable T nextItem() {
      try {
        return items.hasNext() ? items.next() : null;
      } catch (RuntimeException e) {
        failure = e;
        return null;
      }
    }
  }
}
