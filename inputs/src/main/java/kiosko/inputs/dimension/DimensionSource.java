package kiosko.inputs.dimension;

import java.util.Optional;
import java.util.function.Function;
import kiosko.inputs.file.RowFile;

/** Where one dimension's rows come from. It is for one thread. */
interface DimensionSource extends AutoCloseable {
  /** Whether it may have other rows than at the last {@link #read}. */
  boolean hasChanged();

  /** Whether what a read finds now may be half written. */
  default boolean isBeingWritten() {
    return false;
  }

  /** The rows are of use only during the call. */
  Dimension read(Function<RowFile, Dimension> reader);

  /** The heap that it keeps between two reads. */
  default long heldBytes() {
    return 0;
  }

  /** What the user should know of what it has read, as a sentence. */
  default Optional<String> warning() {
    return Optional.empty();
  }

  default BadRecords badRecords() {
    return BadRecords.NONE;
  }

  @Override
  default void close() {}
}
