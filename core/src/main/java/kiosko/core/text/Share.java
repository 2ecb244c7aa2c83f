package kiosko.core.text;

import java.math.BigDecimal;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A part of a whole, written {@code 1%} or {@code 0.01}. */
public final class Share {
  private static final Pattern SHARE = Pattern.compile("(\\d{0,99}\\.?\\d{1,99})(\\s*%)?");

  private Share() {}

  public static double parse(String text) {
    Matcher parts = SHARE.matcher(text);
    if (parts.matches()) {
      double share =
          new BigDecimal(parts.group(1)).movePointLeft(text.endsWith("%") ? 2 : 0).doubleValue();
      if (share <= 1) {
        return share;
      }
    }
    throw new IllegalArgumentException(
        text + " is not a share from 0% to 100%, such as 1% or 0.01.");
  }

  public static String print(double share) {
    return BigDecimal.valueOf(share).movePointRight(2).stripTrailingZeros().toPlainString() + "%";
  }
}
