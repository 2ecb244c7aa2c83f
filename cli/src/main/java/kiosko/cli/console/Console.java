package kiosko.cli.console;

import static kiosko.core.text.Text.oneLine;

import java.io.PrintWriter;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Progress on standard error: a live view on a terminal, and plain lines anywhere else. */
public final class Console implements AutoCloseable {
  private static final Duration FRAME = Duration.ofMillis(250);

  private final PrintWriter err;
  private final @Nullable Screen screen;
  private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
  private Supplier<List<String>> view = List::of;

  public Console(PrintWriter err) {
    this.err = err;
    this.screen = Screen.open(err);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // It runs until the timer is shut down.
  public synchronized void show(Supplier<List<String>> liveView) {
    view = liveView;
    if (screen != null) {
      timer.scheduleWithFixedDelay(this::draw, 0, FRAME.toMillis(), TimeUnit.MILLISECONDS);
    }
  }

  /** A line that is printed on a terminal too. */
  public void notice(String message) {
    if (screen != null) {
      screen.print(message);
    } else {
      err.println(oneLine(message));
    }
  }

  /** A line that is printed only where there is no live view. */
  public void plain(String line) {
    if (screen == null) {
      err.println(oneLine(line));
    }
  }

  private synchronized void draw() {
    if (screen != null && !timer.isShutdown()) {
      screen.draw(view.get());
    }
  }

  @Override
  public synchronized void close() {
    draw();
    timer.shutdown();
  }
}
