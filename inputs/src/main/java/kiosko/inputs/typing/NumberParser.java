package kiosko.inputs.typing;

import static java.util.Objects.requireNonNullElse;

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
  private static final Pattern NEGATIVE = Pattern.compile("[-\u2212](.+)|(.+)-|\\((.+)\\)");

  private final Pattern digits;

  NumberParser(char decimalMark, boolean allowExponent) {
    String separator = "[" + (decimalMark == '.' ? ',' : '.') + " '\u2019\u00A0\u202F]";
    String thousands = "|[1-9]\\d{0,2}(?:" + separator + "\\d{3})+";
    String lakhs = decimalMark == '.' ? "|[1-9]\\d?(?:,\\d{2})+,\\d{3}" : "";
    String exponent = allowExponent ? "([eE][-+]?\\d{1,3})?" : "()";
    this.digits =
        Pattern.compile(
            "\\+?(\\d*" + thousands + lakhs + ")(?:[" + decimalMark + "](\\d*))?" + exponent);
  }

  /** The currency sign in a number; zero if it has none. */
  static int currencyOf(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (Character.getType(text.charAt(i)) == Character.CURRENCY_SYMBOL) {
        return text.charAt(i);
      }
    }
    return 0;
  }

  Optional<Object> read(String text) {
    if (text.length() > 100) {
      return Optional.empty();
    }
    Matcher number = digits.matcher(text);
    boolean negative = false;
    if (!number.matches()) {
      String bare = CURRENCY.matcher(text).replaceFirst("");
      negative = NEGATIVE.matcher(bare).matches();
      number =
          digits.matcher(negative ? bare.replaceAll("^[-\u2212]|-$|^\\((.*)\\)$", "$1") : bare);
      if (!number.matches()) {
        return Optional.empty();
      }
    }
    String whole = CharMatcher.inRange('0', '9').retainFrom(number.group(1));
    String fraction = requireNonNullElse(number.group(2), "");
    if (whole.isEmpty() && fraction.isEmpty()) {
      return Optional.empty();
    }
    BigDecimal value =
        new BigDecimal("0" + whole + "." + fraction + requireNonNullElse(number.group(3), ""));
    return Optional.of(negative ? value.negate() : value);
  }
}
