package kiosko.inputs.typing;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import java.math.BigDecimal;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Numbers as people write them: {@code $1,299.00}, {@code 1.299,00 €}, {@code (12.50)}. */
final class NumberParser {
  private static final String SPACE = "[\\s\\u00A0\\u202F]*";
  // Before or after the digits, never among them; and cents are not a currency.
  private static final String SIGN = "[A-Z]{0,2}[\\p{Sc}&&[^¢]]";
  private static final Pattern CURRENCY =
      Pattern.compile("(?<=^|^[-(\u2212])" + SIGN + SPACE + "|" + SPACE + SIGN + "(?=[-)]?$)");
  private static final Pattern NEGATIVE = Pattern.compile("[-\u2212](.+)$|(.+)-$|\\((.+)\\)$");

  private final char decimalMark;
  private final Pattern digits;

  NumberParser(char decimalMark, boolean allowExponent) {
    String separator = "[" + (decimalMark == '.' ? ',' : '.') + " '\u2019\u00A0\u202F]";
    String thousands =
        "|[1-9]\\d{0,2}(?<separator>" + separator + ")\\d{3}(?:\\k<separator>\\d{3})*";
    String lakhs = decimalMark == '.' ? "|[1-9]\\d?(?:,\\d{2})+,\\d{3}" : "";
    String whole = "(?<whole>\\d*" + thousands + lakhs + ")";
    String fraction = "(?:[" + decimalMark + "](?<fraction>\\d*))?";
    String exponent = allowExponent ? "(?<exponent>[eE][-+]?\\d{1,3})?" : "(?<exponent>)";
    this.decimalMark = decimalMark;
    this.digits = Pattern.compile("\\+?" + whole + fraction + exponent);
  }

  /** The currency sign in a number, with any letters before it, as in US$; empty if it has none. */
  static String currencyOf(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (Character.getType(text.charAt(i)) == Character.CURRENCY_SYMBOL) {
        int start = i;
        while (start > 0 && Ascii.isUpperCase(text.charAt(start - 1))) {
          start--;
        }
        return text.substring(start, i + 1);
      }
    }
    return "";
  }

  Optional<Object> read(String text) {
    if (text.length() > 100) {
      return Optional.empty();
    }
    if (isPlain(text)) {
      return Optional.of(new BigDecimal(text.replace(decimalMark, '.')));
    }
    Matcher number = digits.matcher(text);
    boolean negative = false;
    if (!number.matches()) {
      String bare = CURRENCY.matcher(text).replaceFirst("");
      Matcher sign = NEGATIVE.matcher(bare);
      negative = sign.matches();
      number = digits.matcher(negative ? sign.replaceFirst("$1$2$3") : bare);
      if (!number.matches()) {
        return Optional.empty();
      }
    }
    String whole = CharMatcher.inRange('0', '9').retainFrom(number.group("whole"));
    String fraction = requireNonNullElse(number.group("fraction"), "");
    if (whole.isEmpty() && fraction.isEmpty()) {
      return Optional.empty();
    }
    BigDecimal value =
        new BigDecimal(
            "0" + whole + "." + fraction + requireNonNullElse(number.group("exponent"), ""));
    return Optional.of(negative ? value.negate() : value);
  }

  /** Digits with at most a decimal mark, as nearly all numbers are. They need no pattern. */
  private boolean isPlain(String text) {
    int mark = text.indexOf(decimalMark);
    for (int i = 0; i < text.length(); i++) {
      if (i != mark && (text.charAt(i) < '0' || text.charAt(i) > '9')) {
        return false;
      }
    }
    return text.length() > (mark < 0 ? 0 : 1);
  }
}
