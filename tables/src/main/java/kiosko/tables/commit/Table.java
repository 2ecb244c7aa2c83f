package kiosko.tables.commit;

import java.util.Locale;

/** The two tables that a batch commits to. */
public enum Table {
  ENRICHED,
  REJECTED;

  /** As its folder is named. */
  public String label() {
    return name().toLowerCase(Locale.ROOT);
  }
}
