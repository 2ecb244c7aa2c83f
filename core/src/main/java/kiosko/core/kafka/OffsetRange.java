package kiosko.core.kafka;

import static kiosko.core.text.Text.format;

import java.io.Serializable;

/** The offsets of one partition from {@code from} up to, but without, {@code until}. */
public record OffsetRange(int partition, long from, long until) implements Serializable {
  public long size() {
    return until - from;
  }

  @Override
  public String toString() {
    return format("partition %d, offsets %d to %d", partition, from, until - 1);
  }
}
