package kiosko.producer.generate;

import java.io.Serializable;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One of several producers that share a run: it takes every {@code count}th order. */
public record Shard(int number, int count) implements Serializable {
  public static final Shard WHOLE = new Shard(1, 1);

  public static Shard parse(String text) {
    Matcher parts = Pattern.compile("([1-9]\\d{0,3})/([1-9]\\d{0,3})").matcher(text);
    if (!parts.matches() || Integer.parseInt(parts.group(1)) > Integer.parseInt(parts.group(2))) {
      throw new IllegalArgumentException(text + " is not a shard such as 2/4, the second of four.");
    }
    return new Shard(Integer.parseInt(parts.group(1)), Integer.parseInt(parts.group(2)));
  }

  /** The number, within the whole run, of this shard's order at {@code index}. */
  public long orderNumber(long index) {
    return index * count + number - 1;
  }

  public long shareOf(long orders) {
    return orders / count + (orders % count >= number ? 1 : 0);
  }
}
