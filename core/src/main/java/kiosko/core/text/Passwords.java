package kiosko.core.text;

import static java.util.Objects.requireNonNullElseGet;

import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Keeps a database's passwords out of messages. */
public final class Passwords {
  private static final Pattern PASSWORD =
      Pattern.compile(
          "(?i)(?:password|pwd)=([^&;]+)|//[^/:@]+:([^/]+)@|oracle:\\w+:[^/@]+/([^@]+)@");

  private static final int MIN_PASSWORD_LENGTH = 4;

  private Passwords() {}

  /** The text, without any password that a JDBC URL holds. */
  public static String hideThoseOf(String url, String text) {
    String hidden = text;
    for (MatchResult found : PASSWORD.matcher(url).results().toList()) {
      String password =
          requireNonNullElseGet(
              found.group(1), () -> requireNonNullElseGet(found.group(2), () -> found.group(3)));
      hidden =
          hidden.replace(
              found.group(),
              found.group().replaceFirst(Pattern.quote(password) + "(?=@?$)", "***"));
      hidden = hide(password, hidden);
    }
    return hidden;
  }

  /** A very short one is left, since it would turn up in other words. */
  public static String hide(String password, String text) {
    return password.length() < MIN_PASSWORD_LENGTH ? text : text.replace(password, "***");
  }
}
