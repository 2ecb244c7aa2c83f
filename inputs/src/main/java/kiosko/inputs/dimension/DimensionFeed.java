package kiosko.inputs.dimension;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Comparators;
import java.time.Duration;
import kiosko.core.failure.KioskoException;
import kiosko.core.time.Time;
import kiosko.schemas.pipeline.DimensionSpec;
import org.jspecify.annotations.Nullable;

/** Decides when one dimension is read again, and remembers how that went. */
final class DimensionFeed {
  private static final Duration MIN_BACKOFF = Duration.ofSeconds(1);
  private static final Duration MAX_BACKOFF = Duration.ofMinutes(1);

  final DimensionSpec spec;
  final DimensionSource source;
  private final Time time;
  private final Stopwatch sinceRead;
  private Duration backoff = MIN_BACKOFF;
  private long readAtMillis;
  private long askedAtMillis;
  private @Nullable String problem;

  DimensionFeed(DimensionSpec spec, DimensionSource source, Time time) {
    this.spec = spec;
    this.source = source;
    this.time = time;
    this.sinceRead = time.stopwatch();
    this.askedAtMillis = time.millis();
  }

  /** A read that has failed is tried again even with no change, since the cause may pass. */
  boolean isDue() {
    boolean isRetryDue = problem != null && sinceRead.elapsed().compareTo(backoff) >= 0;
    if (!isRetryDue && sinceRead.elapsed().compareTo(spec.refresh()) < 0) {
      return false;
    }
    askedAtMillis = time.millis();
    if (source.hasChanged() || isRetryDue) {
      return true;
    }
    readAtMillis = problem == null ? askedAtMillis : readAtMillis;
    return false;
  }

  void succeeded() {
    sinceRead.reset().start();
    readAtMillis = askedAtMillis;
    problem = null;
  }

  void failed(RuntimeException failure) {
    sinceRead.reset().start();
    backoff =
        problem == null
            ? MIN_BACKOFF
            : Comparators.min(
                backoff.multipliedBy(2), Comparators.max(MAX_BACKOFF, spec.refresh()));
    problem = KioskoException.describe(failure, "Cannot load " + spec.name() + ": ");
  }

  DimensionHealth health() {
    return new DimensionHealth(spec.name(), readAtMillis, problem, source.badRecords());
  }
}
