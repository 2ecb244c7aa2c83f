package kiosko.schemas.outcome;

import java.util.Locale;

/** Why a record is in {@code rejected}. */
public enum Reason {
  MALFORMED,
  UNMATCHED,
  DUPLICATE,
  CONFLICT;

  /** As the table spells it. */
  public String label() {
    return name().toLowerCase(Locale.ROOT);
  }
}
