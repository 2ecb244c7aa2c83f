package kiosko.core.kafka;

import static java.util.stream.Collectors.joining;

import java.util.List;

/** Ranges of offsets in a message, which stays short however many partitions there are. */
public final class RangeList {
  private static final int MAX_LISTED = 3;

  private RangeList() {}

  public static String summarize(List<OffsetRange> ranges) {
    return ranges.stream().limit(MAX_LISTED).map(OffsetRange::toString).collect(joining("; "))
        + (ranges.size() > MAX_LISTED ? "; and " + (ranges.size() - MAX_LISTED) + " more" : "");
  }
}
