package kiosko.core.kafka;

import static java.util.stream.Collectors.joining;
import static kiosko.core.text.Text.format;

import java.io.Serializable;
import java.util.List;

/** The offsets of one partition from {@code from} up to, but without, {@code until}. */
public record OffsetRange(int partition, long from, long until) implements Serializable {
  private static final int MAX_LISTED = 3;

  /** For a message, which stays short however many partitions there are. */
  public static String summarize(List<OffsetRange> ranges) {
    return ranges.stream().limit(MAX_LISTED).map(OffsetRange::toString).collect(joining("; "))
        + (ranges.size() > MAX_LISTED ? "; and " + (ranges.size() - MAX_LISTED) + " more" : "");
  }

  public long size() {
    return until - from;
  }

  @Override
  public String toString() {
    return format("partition %d, offsets %d to %d", partition, from, until - 1);
  }
}
