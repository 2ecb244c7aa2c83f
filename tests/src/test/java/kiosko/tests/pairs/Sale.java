package kiosko.tests.pairs;

import java.time.Instant;
import java.util.List;

/** One version of an order. Each item sells at {@link #PRICE}. */
record Sale(String id, int version, int day, List<String> skus, boolean isTest, boolean isGone) {
  static final int PRICE = 100;

  String email() {
    return id + "@example.com";
  }

  Instant time() {
    return Instant.parse("2026-03-%02dT12:00:00Z".formatted(day));
  }
}
