package kiosko.inputs.file;

import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import kiosko.core.Limits;

/** Takes the start of a file's records. */
public final class Samples {
  private Samples() {}

  /** Up to that many, and fewer if they are large. */
  public static List<byte[]> first(Stream<byte[]> values, int count) {
    return first(values, count, value -> value.length);
  }

  public static <T> List<T> first(Stream<T> values, int count, ToLongFunction<T> bytesOf) {
    AtomicLong bytes = new AtomicLong();
    return values
        .limit(count)
        .takeWhile(value -> bytes.addAndGet(bytesOf.applyAsLong(value)) <= Limits.MAX_SAMPLE_BYTES)
        .toList();
  }
}
