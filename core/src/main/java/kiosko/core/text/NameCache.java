package kiosko.core.text;

import java.util.HashMap;
import java.util.Map;

/** Remembers normal forms for one thread, since every JSON record repeats its keys. */
public final class NameCache {
  private static final int CAPACITY = 10_000;
  private static final int MAX_NAME_LENGTH = 200;

  private final Map<String, String> normal = new HashMap<>();

  public String normalize(String name) {
    // The key of an Avro map may be as large as a record.
    if (name.length() > MAX_NAME_LENGTH) {
      return Names.normalize(name);
    }
    if (normal.size() > CAPACITY) {
      normal.clear();
    }
    return normal.computeIfAbsent(name, Names::normalize);
  }
}
