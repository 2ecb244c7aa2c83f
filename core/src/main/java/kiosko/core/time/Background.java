package kiosko.core.time;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Throwables;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.function.Supplier;

/** Work on another thread, whose failure reaches the caller as it was thrown. */
public final class Background<T> {
  private final CompletableFuture<T> result;

  public Background(String name, Supplier<T> work) {
    this(newThreads(name), work);
  }

  Background(Executor threads, Supplier<T> work) {
    this.result = CompletableFuture.supplyAsync(work, threads);
  }

  /** Runs each task on a new daemon thread of that name. */
  public static Executor newThreads(String name) {
    return task -> {
      Thread thread = new Thread(task, name);
      thread.setDaemon(true);
      thread.start();
    };
  }

  @CanIgnoreReturnValue
  public static Background<?> run(String name, Runnable work) {
    return new Background<>(
        name,
        () -> {
          work.run();
          return true;
        });
  }

  public boolean isDone() {
    return result.isDone();
  }

  /** Waits for the end, but leaves a failure for {@link #get}. */
  public void await() {
    result.handle((value, failure) -> true).join();
  }

  /** Waits for the end, and throws what the work threw. */
  public void rethrow() {
    T unused = get();
  }

  public T get() {
    try {
      return result.join();
    } catch (CompletionException e) {
      Throwable cause = requireNonNullElse(e.getCause(), e);
      Throwables.throwIfUnchecked(cause);
      throw e;
    }
  }
}
