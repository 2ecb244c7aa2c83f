package kiosko.inputs.dimension;

import org.jspecify.annotations.Nullable;

/**
 * The records of a dimension's topic that could not be read, and that no later record of their key
 * has replaced. Its component names are a stored format.
 *
 * @param example one of them and its fault, as a sentence; null if there are none
 */
public record BadRecords(long count, @Nullable String example) {
  public static final BadRecords NONE = new BadRecords(0, null);
}
