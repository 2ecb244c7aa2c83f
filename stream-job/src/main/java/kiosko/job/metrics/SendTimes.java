package kiosko.job.metrics;

import java.io.Serializable;
import java.util.Arrays;

/** Some records' Kafka timestamps, run-length encoded: neighbours mostly share a millisecond. */
public final class SendTimes implements Serializable {
  private long[] millis = new long[16];
  private int[] records = new int[16];
  private int runs;

  /** Takes a time, and how many records were sent at it. */
  public interface Visitor {
    void visit(long epochMillis, int records);
  }

  public void add(long epochMillis) {
    if (runs == 0 || millis[runs - 1] != epochMillis) {
      if (runs == millis.length) {
        millis = Arrays.copyOf(millis, 2 * runs);
        records = Arrays.copyOf(records, 2 * runs);
      }
      millis[runs++] = epochMillis;
    }
    records[runs - 1]++;
  }

  public void forEach(Visitor visitor) {
    for (int run = 0; run < runs; run++) {
      visitor.visit(millis[run], records[run]);
    }
  }
}
