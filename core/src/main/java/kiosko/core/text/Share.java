package kiosko.core.text;

import java.math.BigDecimal;

/** A part of a whole, written {@code 1%} or {@code 0.01}. */
public final class Share {
  private Share() {}

  public static double parse(String text) {
    String number = text.replaceAll("\\s*%$", "");
    if (number.matches("\\d*\\.?\\d+")) {
      double share = new BigDecimal(number).movePointLeft(text.endsWith("%") ? 2 : 0).doubleValue();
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
