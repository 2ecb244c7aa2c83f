package kiosko.job.metrics;

import org.HdrHistogram.Histogram;

/** Latencies and records of the last 30 to 60 seconds, in two 30 s buckets. Not thread-safe. */
final class LastMinute {
  private static final long HALF_MILLIS = 30_000;

  private static final class Half {
    final Histogram latencyMillis = new Histogram(2);
    final long startMillis;
    long records;

    Half(long startMillis) {
      this.startMillis = startMillis;
    }
  }

  private Half earlier;
  private Half current;

  LastMinute(long nowMillis) {
    this.earlier = new Half(nowMillis);
    this.current = new Half(nowMillis);
  }

  void moveTo(long nowMillis) {
    long halves = (nowMillis - current.startMillis) / HALF_MILLIS;
    if (halves > 0) {
      long start = current.startMillis + halves * HALF_MILLIS;
      earlier = halves == 1 ? current : new Half(start - HALF_MILLIS);
      current = new Half(start);
    }
  }

  void addRecords(long records) {
    current.records += records;
  }

  void addLatency(long millis, int records) {
    current.latencyMillis.recordValueWithCount(millis, records);
  }

  double recordsPerSecond(long nowMillis) {
    return (earlier.records + current.records)
        * 1000.0
        / Math.max(1, nowMillis - earlier.startMillis);
  }

  /** NaN if nothing was committed. */
  double latencySeconds(double quantile) {
    Histogram both = new Histogram(2);
    both.add(earlier.latencyMillis);
    both.add(current.latencyMillis);
    return both.getTotalCount() == 0
        ? Double.NaN
        : both.getValueAtPercentile(100 * quantile) / 1000.0;
  }
}
