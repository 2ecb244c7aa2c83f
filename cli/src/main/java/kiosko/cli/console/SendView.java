package kiosko.cli.console;

import static kiosko.core.text.Text.format;
import static kiosko.core.text.Text.grouped;

import java.time.Duration;
import java.util.List;
import kiosko.cli.output.Figures;
import kiosko.producer.send.SendObserver;
import kiosko.producer.send.SendProgress;
import org.jspecify.annotations.Nullable;

/** The producer's progress: a bar with its rate and the time left. */
public final class SendView implements SendObserver {
  private static final Duration PLAIN_LINE_INTERVAL = Duration.ofSeconds(5);
  private static final long MAX_FINITE_RUN = 1L << 56;

  private final Console console;
  private volatile @Nullable SendProgress progress;
  private Duration lastPlainLine = Duration.ZERO;

  public SendView(Console console) {
    this.console = console;
  }

  @Override
  public void committed(SendProgress latest) {
    progress = latest;
    if (latest.elapsed().minus(lastPlainLine).compareTo(PLAIN_LINE_INTERVAL) >= 0) {
      lastPlainLine = latest.elapsed();
      console.plain("sent " + figures(latest));
    }
  }

  @Override
  public void notice(String message) {
    console.notice(message);
  }

  public List<String> lines() {
    SendProgress latest = progress;
    if (latest == null) {
      return List.of();
    }
    String bar =
        hasEnd(latest) ? "▕" + Figures.bar((double) latest.sent() / latest.total(), 12) + "▏ " : "";
    return List.of("Sent      " + bar + figures(latest));
  }

  public static boolean hasEnd(SendProgress progress) {
    return progress.total() < MAX_FINITE_RUN;
  }

  private static String figures(SendProgress progress) {
    String text =
        grouped(progress.sent())
            + (hasEnd(progress) ? " of " + grouped(progress.total()) : "")
            + format(", %,.0f/s", progress.rate());
    if (!hasEnd(progress) || progress.sent() == progress.total() || progress.rate() == 0) {
      return text;
    }
    long seconds = (long) Math.ceil((progress.total() - progress.sent()) / progress.rate());
    String left = Figures.time(Duration.ofSeconds(seconds)).replaceAll("\\.0+ s", " s");
    return text + ", " + left + " left";
  }
}
